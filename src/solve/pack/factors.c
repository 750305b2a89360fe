#include "solve/pack/factors.h"

#include "tensor/algebra.h"
#include "tensor/product.h"

tenfold_status factor_packer_create(pool *owner, const model *oversampled, int mode, double step, spread *magnitudes,
                                    factor_packer *result) {
    SCOPED_POOL(scratch);
    const group *all = &oversampled->layout.team->all;
    tensor core = model_core(oversampled, 0);
    int64_t rank = oversampled->size.ranks[mode];
    matrix whole;
    *result = (factor_packer){.keeper = mode % all->size};
    TRY(POOL_NEW(owner, rank, &result->squares));
    TRY(tensor_slice_squares(&core, mode, result->squares));
    TRY(factor_gather(&scratch, &oversampled->factors[mode], &whole));
    if (all->rank != result->keeper) return TENFOLD_OK;
    TRY(factor_code_create(owner, whole, result->squares, step, &result->code));
    for (int64_t j = 0; j < rank; j++) {
        block outside =
            block_of_matrix(matrix_columns(matrix_rows(result->code.vectors, j, 1), rank, whole.rows - rank), 0);
        spread_add(magnitudes, &outside, sqrt(result->squares[j]));
    }
    return TENFOLD_OK;
}

/* `turn` receives Uᴴ Ũ. Adds Σ σⱼ² ‖uⱼ − Ũ Ũᴴ uⱼ‖² to `lost`, which is this process's term. */
static tenfold_status compare_factors(pool *owner, const factor *u, matrix quantised, const double *squares,
                                      matrix *turn, double *lost) {
    SCOPED_POOL(scratch);
    factor own = {u->rows, matrix_rows(quantised, split_start(&u->rows), u->local.rows)};
    matrix rest;
    TRY(matrix_create(owner, u->local.type, u->local.columns, u->local.columns, turn));
    TRY(factor_cross(u, &own, *turn));
    TRY(matrix_clone(&scratch, factor_share(u), &rest));
    matrix_multiply(-1, factor_share(&own), PLAIN, *turn, ADJOINT, 1, rest);
    TRY(matrix_convert(&scratch, rest, TRANSPOSED, rest.type, &rest));
    for (int64_t j = 0; j < rest.rows; j++) *lost += squares[j] * matrix_squares(matrix_rows(rest, j, 1));
    return TENFOLD_OK;
}

/* core = core ×ₙ Ũᴴ U */
static tenfold_status turn_core(pool *owner, int mode, matrix turn, tensor *core) {
    matrix_conjugate(turn);
    matrix own = matrix_rows(turn, core->local.box.start[mode], core->local.box.extent[mode]);
    return tensor_multiply(owner, core, mode, own, &core->layout.modes[mode], core);
}

tenfold_status factors_quantise(pool *owner, const model *oversampled, const factor_packer *packers, double step,
                                tensor *core, double *lost) {
    SCOPED_POOL(scratch);
    SCOPED_POOL(latest);
    const layout *on = &oversampled->layout;
    double entries = (double)size_product(on->order, oversampled->size.ranks);
    matrix quantised[MAX_ORDER];
    for (int n = 0; n < on->order; n++) {
        int64_t rank = oversampled->size.ranks[n];
        TRY(packers[n].keeper == on->team->all.rank
                ? factor_code_quantise(&scratch, &packers[n].code, step, entries / (double)rank, &quantised[n])
                : matrix_create(&scratch, dtype_wide(oversampled->type), on->shape[n], rank, &quantised[n]));
    }
    *core = model_core(oversampled, 0);
    *lost = 0;
    for (int n = 0; n < on->order; n++) {
        SCOPED_POOL(next);
        int64_t bytes = quantised[n].rows * quantised[n].columns * dtype_bytes(quantised[n].type);
        matrix turn;
        TRY(group_broadcast(&on->team->all, packers[n].keeper, bytes, quantised[n].data));
        TRY(compare_factors(&scratch, &oversampled->factors[n], quantised[n], packers[n].squares, &turn, lost));
        TRY(turn_core(&next, n, turn, core));
        pool_release(&latest);
        pool_adopt(&latest, &next);
    }
    pool_adopt(owner, &latest);
    return team_total(on->team, 1, lost);
}

tenfold_status factor_encode(pool *owner, team *crew, const factor_packer *packer, int64_t columns, coded **result) {
    SCOPED_POOL(scratch);
    coded_builder builder = {.memory = &scratch};
    block levels = block_of_matrix(matrix_rows(packer->code.levels, 0, columns), 0);
    coded_header header = {levels.type, levels.box, quantiser_plain(1), packer->code.flags};
    if (crew->all.rank == packer->keeper) TRY(coded_add_block(&builder, crew->cpu.threads, &levels));
    TRY(group_broadcast(&crew->all, packer->keeper, sizeof header, &header));
    return coded_finish(owner, crew, &header, &builder, result);
}
