#include "solve/pack/factors.h"

#include "coding/basis.h"
#include "tensor/algebra.h"
#include "tensor/product.h"

/* In nats, as for Gaussian numbers of those sizes. */
static double estimated_cost(matrix vectors, const double *squares, double step) {
    int64_t count = vectors.columns * dtype_parts(vectors.type);
    double cost = 0;
    for (int64_t j = 0; j < vectors.rows; j++) {
        const double *x = matrix_at(vectors, j, 0);
        for (int64_t i = 0; i < count; i++) cost += log1p(squares[j] * x[i] * x[i] / (step * step));
    }
    return cost / 2;
}

static tenfold_status choose_coordinates(factor_packer *packer, double step) {
    SCOPED_POOL(scratch);
    matrix waves;
    if (packer->vectors.columns > MOST_COSINE_LENGTH) return TENFOLD_OK;
    TRY(cosine_transform(&scratch, packer->vectors, false, &waves));
    if (estimated_cost(waves, packer->squares, step) >= estimated_cost(packer->vectors, packer->squares, step))
        return TENFOLD_OK;
    packer->flags = PACKED_COSINES;
    matrix_copy(packer->vectors, waves);
    return TENFOLD_OK;
}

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
    TRY(matrix_convert(owner, whole, TRANSPOSED, whole.type, &result->vectors));
    TRY(matrix_create(owner, whole.type, rank, whole.rows, &result->levels));
    TRY(choose_coordinates(result, step));
    for (int64_t j = 0; j < rank; j++) {
        block outside = block_of_matrix(matrix_columns(matrix_rows(result->vectors, j, 1), rank, whole.rows - rank), 0);
        spread_add(magnitudes, &outside, sqrt(result->squares[j]));
    }
    return TENFOLD_OK;
}

/* What it costs to turn vector j by an angle θ, over θ², on average over the directions that are left to it. Out of the
 * factor's span it loses σⱼ². Toward a later vector k the core makes up for it, and only the two slices mix. That costs
 * bits, as far as their norms differ and slice k stands above its own quantising noise. */
static double turning_cost(const double *squares, int64_t rank, int64_t length, int64_t j, double noise) {
    double cost = (double)(length - rank) * squares[j];
    for (int64_t k = j + 1; k < rank; k++)
        if (squares[j] > 0) cost += pow(squares[j] - squares[k], 2) / squares[j] * noise / (noise + squares[k]);
    return cost / (double)max64(1, length - j - 1);
}

static tenfold_status quantise_on_keeper(const factor_packer *packer, double step, double slice_entries,
                                         matrix result) {
    SCOPED_POOL(scratch);
    matrix vectors;
    matrix decoded;
    double *steps = NULL;
    TRY(matrix_clone(&scratch, packer->vectors, &vectors));
    TRY(POOL_NEW(&scratch, vectors.rows, &steps));
    for (int64_t j = 0; j < vectors.rows; j++) {
        double cost =
            turning_cost(packer->squares, vectors.rows, vectors.columns, j, slice_entries * rounding_squares(step));
        steps[j] = step / sqrt(cost);
    }
    TRY(basis_quantise(vectors, steps, packer->levels));
    TRY(packed_factor(&scratch, packer->levels, packer->flags, &decoded));
    matrix_copy(result, decoded);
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
        TRY(matrix_create(&scratch, dtype_wide(oversampled->type), on->shape[n], oversampled->size.ranks[n],
                          &quantised[n]));
        if (packers[n].keeper != on->team->all.rank) continue;
        TRY(quantise_on_keeper(&packers[n], step, entries / (double)oversampled->size.ranks[n], quantised[n]));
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
    block levels = block_of_matrix(matrix_rows(packer->levels, 0, columns), 0);
    coded_header header = {levels.type, levels.box, quantiser_plain(1), packer->flags};
    if (crew->all.rank == packer->keeper) TRY(coded_add_block(&builder, crew->cpu.threads, &levels));
    TRY(group_broadcast(&crew->all, packer->keeper, sizeof header, &header));
    return coded_finish(owner, crew, &header, &builder, result);
}
