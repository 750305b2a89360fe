/* For each mode n in turn, and then the core (De Lathauwer, De Moor and Vandewalle, 2000):
 *
 *     Y = X ×ₘ Uₘᴴ over m ≠ n,    Uₙ ← the leading left singular vectors of Y₍ₙ₎,    G ← Y ×ₙ Uₙᴴ. */
#include "solve/subspace/sweep.h"

#include <math.h>
#include <string.h>

#include "dist/alike.h"
#include "dist/exchange.h"
#include "solve/subspace/exact.h"
#include "solve/subspace/projection.h"
#include "solve/subspace/subspace.h"
#include "tensor/product.h"
#include "tensor/spectrum.h"

tenfold_status tucker_create(pool *owner, const run *r, const int64_t *ranks, model *result) {
    return model_create(owner, &TUCKER_SIZE(ranks), r->problem.data->type, &r->problem.data->layout, result);
}

tenfold_status tucker_randomise(const model *m, random_key key) {
    for (int n = 0; n < m->layout.order; n++) {
        factor_randomise(&m->factors[n], random_branch(key, n));
        TRY(factor_orthonormalise(&m->factors[n], NULL));
    }
    return TENFOLD_OK;
}

void tucker_use_factors(const dataset *data, const model *m) {
    data_use_factors(data, m->factors, 1, m->size.ranks);
}

tenfold_status tucker_refresh(fit *f) {
    tucker_use_factors(f->data, &f->model);
    return TENFOLD_OK;
}

tenfold_status tucker_set_core(const model *m, const tensor *core) {
    block wanted = m->cores[0];
    if (!m->core_layout && !team_is_root(m->layout.team)) wanted.box = box_nothing(wanted.box.order);
    TRY(exchange(&m->layout.team->all, &core->local, &wanted));
    return m->core_layout ? TENFOLD_OK : team_share_matrix(m->layout.team, block_as_row(m->cores));
}

/* ‖core‖², the same on every process. */
static tenfold_status tucker_squares(const model *m, double *squares) {
    tensor core = model_core(m, 0);
    TRY(tensor_squares(&core, squares));
    return team_unify(m->layout.team, sizeof *squares, squares);
}

tenfold_status tucker_residual(run *r, const model *m, double *squares) {
    const double six_digits = 1e-6;
    fit f = fit_of(r, m);
    TRY(tucker_squares(m, squares));
    TRY(fit_estimate(&f, (overlap){*squares, *squares, *squares}));
    if (f.uncertainty > six_digits * f.error * f.error) TRY(fit_measure(&f));
    *squares = f.error * f.error * r->problem.data->norm * r->problem.data->norm;
    return TENFOLD_OK;
}

/* The tree gives a projection whole to all the processes that share its rows, which a large core rules out. */
static tenfold_status fits_the_tree(const dataset *data, const model *m, int mode, bool *fits) {
    const matrix own = m->factors[mode].local;
    double columns = (double)size_product(m->layout.order, m->size.ranks) / (double)own.columns;
    double bytes = columns * (double)(max64(own.rows, own.columns) * dtype_bytes(own.type));
    bool too_large = m->core_layout && PROJECTION_COPIES * bytes > data->workspace_bytes;
    if (m->core_layout) TRY(team_any(data->layout.team, &too_large));
    *fits = !too_large;
    return TENFOLD_OK;
}

static tenfold_status project_on_tree(pool *owner, const dataset *data, const model *m, int mode, factor *y) {
    TRY(factor_create(owner, &m->factors[mode].rows, m->type, data_contracted_columns(data, mode), y));
    return data_contract_part(data, mode, y);
}

/* The mode's unfolding of the core is Uᴴ Y. */
static tenfold_status core_from_projection(const model *m, int mode, const factor *y) {
    SCOPED_POOL(scratch);
    matrix unfolding;
    TRY(projection_reduce(&scratch, y, &m->factors[mode], &unfolding));
    block all = block_of_unfolding(unfolding, mode, m->layout.order, m->size.ranks);
    block_copy(m->cores, &all);
    return TENFOLD_OK;
}

tenfold_status tucker_project(const dataset *data, const model *m) {
    SCOPED_POOL(scratch);
    int last = m->layout.order - 1;
    tensor core;
    factor y;
    if (m->core_layout) {
        TRY(data_multiply(&scratch, data, m->factors, every_mode(m->layout.order), &core));
        return tucker_set_core(m, &core);
    }
    tucker_use_factors(data, m);
    TRY(project_on_tree(&scratch, data, m, last, &y));
    return core_from_projection(m, last, &y);
}

/* The mode that a sweep updates last. A sketch's narrow pass is over that mode, and the next sweep needs no other pass
 * over it. In C order the grid cuts mode 0 first, so that a pass over it leaves the most. */
static int closing_mode(const model *m, sweep_kind kind) {
    return kind == EXACT_SWEEP ? m->layout.order - 1 : 0;
}

static tenfold_status update_by_products(const dataset *data, const model *m, int mode, sweep_kind kind) {
    SCOPED_POOL(scratch);
    tensor y;
    TRY(data_multiply(&scratch, data, m->factors, every_mode(m->layout.order) & ~(1U << mode), &y));
    TRY(tensor_leading_vectors(tensor_slabs(&y), mode, &m->factors[mode], NULL));
    if (mode != closing_mode(m, kind)) return TENFOLD_OK;
    TRY(tensor_project(&scratch, &y, mode, &m->factors[mode], &y));
    return tucker_set_core(m, &y);
}

static tenfold_status update_on_tree(const dataset *data, const model *m, int mode, sweep_kind kind, double *gain) {
    SCOPED_POOL(scratch);
    factor y;
    TRY(project_on_tree(&scratch, data, m, mode, &y));
    TRY(kind == EXACT_SWEEP || m->core_layout ? projection_leading_vectors(&y, &m->factors[mode])
                                              : subspace_improve(&y, &m->factors[mode], kind == SKETCH_SWEEP, gain));
    return mode == closing_mode(m, kind) ? core_from_projection(m, mode, &y) : TENFOLD_OK;
}

/* `along` receives this process's term of beforeᴴ (after − before), and the report that of ‖after − before‖². */
static tenfold_status update(pool *owner, const dataset *data, const model *m, int turn, sweep_kind kind,
                             sweep_report *report, summand *along) {
    SCOPED_POOL(scratch);
    int mode = (closing_mode(m, kind) + 1 + turn) % m->layout.order;
    matrix own = factor_portion(&m->factors[mode]);
    matrix before;
    matrix change;
    bool fits = false;
    report->last_gain = NAN;
    TRY(matrix_clone(&scratch, own, &before));
    TRY(fits_the_tree(data, m, mode, &fits));
    TRY(fits ? update_on_tree(data, m, mode, kind, &report->last_gain) : update_by_products(data, m, mode, kind));
    data_invalidate(data, mode);
    TRY(matrix_clone(&scratch, own, &change));
    matrix_axpby(-1, before, 1, change);
    report->movement[turn] = matrix_squares(change);
    return matrix_product(owner, before, ADJOINT, change, PLAIN, &along->values);
}

/* A span turns by the part of the change that lies outside it. `parts` has room for one more. */
static tenfold_status measure_movement(team *crew, int order, summand *parts, double *movement) {
    parts[order] = summand_of_numbers(order, movement);
    TRY(team_sum(crew, order + 1, parts));
    for (int turn = 0; turn < order; turn++)
        movement[turn] = fmax(0, movement[turn] - matrix_squares(parts[turn].values));
    return TENFOLD_OK;
}

/* The other modes' first factors come from a few random mixtures of mode 0's slices: as many as cost no more
 * than reading the tensor, or as leave each projection twice the columns of its factor. */
static int64_t sketch_width(int order, const int64_t *ranks) {
    enum { FREE_WIDTH = 4 };
    int64_t width = FREE_WIDTH;
    int64_t others = size_product(order - 1, ranks + 1);
    for (int n = 1; n < order; n++) width = max64(width, ceil_div(2 * ranks[n], others / ranks[n]));
    return min64(width, ranks[0]);
}

tenfold_status tucker_sweep(const dataset *data, const model *m, sweep_kind kind, sweep_report *report) {
    SCOPED_POOL(scratch);
    int last = m->layout.order - 1;
    int64_t ranks[MAX_ORDER];
    summand along[MAX_ORDER + 1] = {0};
    model narrow = *m;
    *report = (sweep_report){0};
    if (kind == SKETCH_SWEEP) {
        narrow.size.ranks = memcpy(ranks, m->size.ranks, (size_t)m->layout.order * sizeof *ranks);
        ranks[0] = sketch_width(m->layout.order, ranks);
        narrow.factors[0] = factor_columns(&m->factors[0], 0, ranks[0]);
        tucker_use_factors(data, &narrow);
    }
    for (int turn = 0; turn < last; turn++) TRY(update(&scratch, data, &narrow, turn, kind, report, &along[turn]));
    if (kind == SKETCH_SWEEP) tucker_use_factors(data, m);
    TRY(update(&scratch, data, m, last, kind, report, &along[last]));
    TRY(measure_movement(data->layout.team, m->layout.order, along, report->movement));
    return tucker_squares(m, &report->squares);
}

/* A factor is optimal when it is updated, and becomes less so only as the later factors turn. Another sweep could
 * gain at most `movement` times the squared error from that, and as a rule gains far less. */
bool sweep_has_settled(const sweep_report *report, int order, double tol) {
    const double usual_overestimate = 100;
    double movement = 0;
    for (int turn = 1; turn < order; turn++) movement += report->movement[turn];
    return movement < usual_overestimate * tol;
}
