#include "solve/missing.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "dist/collectives.h"
#include "linalg/factorise.h"
#include "model/evaluate.h"
#include "solve/constraint.h"
#include "solve/iterate.h"
#include "tensor/gaps.h"
#include "tensor/unfolding.h"

/* A mode's slice with the most gaps, among those that have an observed entry. */
typedef struct sparsest_slice {
    int mode;
    int64_t index;
    double gaps;
} sparsest_slice;

static tenfold_status survey_mode(run *r, int mode, sparsest_slice *result) {
    SCOPED_POOL(scratch);
    const layout *on = &r->data.x.layout;
    double entries = (double)size_product(on->order, on->shape) / (double)on->shape[mode];
    double *gaps = NULL;
    int64_t empty = 0;
    int64_t first = 0;
    *result = (sparsest_slice){.mode = mode};
    TRY(POOL_NEW(&scratch, on->shape[mode], &gaps));
    TRY(gaps_by_slice(&r->data, mode, gaps));
    for (int64_t i = 0; i < on->shape[mode]; i++) {
        if (gaps[i] == entries && empty++ == 0) first = i;
        if (gaps[i] < entries && gaps[i] > result->gaps) *result = (sparsest_slice){mode, i, gaps[i]};
    }
    if (empty == 0) return TENFOLD_OK;
    if (empty == 1)
        return json_warn(r->summary,
                         "slice %" PRId64
                         " of mode %d has no observed entry, so the data say nothing of the model there",
                         first, mode);
    return json_warn(r->summary,
                     "%" PRId64
                     " slices of mode %d have no observed entry, so the data say nothing of the model there; "
                     "the first is slice %" PRId64,
                     empty, mode, first);
}

/* A slice of the model is its row of the factor times a basis, which is the model with an identity for that factor.
 * Gives the root that basis's Gram matrices, over the whole slice and over its gaps. */
static tenfold_status find_grams(pool *owner, const run *r, sparsest_slice slice, matrix *whole, matrix *in_gaps) {
    SCOPED_POOL(scratch);
    model m = r->best->model;
    factor *a = &m.factors[slice.mode];
    tensor basis;
    m.layout = layout_with_length(&m.layout, slice.mode, a->local.columns);
    TRY(factor_create(&scratch, &m.layout.modes[slice.mode], m.type, a->local.columns, a));
    for (int64_t i = 0; i < a->local.rows; i++) matrix_set(a->local, i, split_start(&a->rows) + i, 1);
    TRY(tensor_create(&scratch, &m.layout, m.type, r->data.x.local.storage, &basis));
    TRY(model_reconstruct(&m, &basis));
    unfolding rows = {&basis, slice.mode, .side = a->local.columns};
    TRY(unfolding_gram(owner, &rows, whole));
    TRY(gaps_keep_alone(&r->data, slice.mode, slice.index, &basis));
    return unfolding_gram(owner, &rows, in_gaps);
}

/* The largest share of its squares that any combination of the basis has in the gaps. */
static tenfold_status largest_share(matrix whole, matrix in_gaps, double precision, double *share) {
    SCOPED_POOL(scratch);
    double *scales = NULL;
    matrix root;
    matrix vectors;
    matrix_mirror_upper(whole);
    matrix_mirror_upper(in_gaps);
    TRY(POOL_NEW(&scratch, whole.rows, &scales));
    for (int64_t j = 0; j < whole.rows; j++) scales[j] = 1 / sqrt(fmax(creal(matrix_get(whole, j, j)), DBL_MIN));
    for (int64_t j = 0; j < whole.rows; j++) {
        matrix_scale(matrix_rows(whole, j, 1), scales[j]);
        matrix_scale(matrix_rows(in_gaps, j, 1), scales[j]);
    }
    matrix_scale_columns(whole, scales);
    matrix_scale_columns(in_gaps, scales);
    TRY(matrix_clone(&scratch, whole, &root));
    TRY(matrix_inverse_root(whole, precision, root));
    matrix_multiply(1, in_gaps, PLAIN, root, PLAIN, 0, whole);
    matrix_multiply(1, root, ADJOINT, whole, PLAIN, 0, in_gaps);
    return matrix_eigen(&scratch, in_gaps, 1, share, &vectors);
}

/* A change of the slice's row that hides within the residual can be this many times larger in the gaps. */
static tenfold_status find_amplification(const run *r, sparsest_slice slice, double *amplification) {
    SCOPED_POOL(scratch);
    matrix whole;
    matrix in_gaps;
    double share = 0;
    TRY(find_grams(&scratch, r, slice, &whole, &in_gaps));
    if (team_is_root(r->team)) TRY(largest_share(whole, in_gaps, 1e-7, &share));
    TRY(team_share(r->team, sizeof share, &share));
    *amplification = share < 1 - 1e-9 ? sqrt(fmax(0, share) / (1 - share)) : INFINITY;
    return TENFOLD_OK;
}

tenfold_status warn_of_gaps(run *r) {
    const model *m = &r->best->model;
    sparsest_slice slices[MAX_ORDER];
    constraints limits;
    if (!r->data.mask) return TENFOLD_OK;
    TRY(constraints_of_run(r, &limits));
    for (int n = 0; n < m->layout.order; n++) TRY(survey_mode(r, n, &slices[n]));
    for (int n = 0; n < m->layout.order; n++) {
        double amplification = 0;
        if (slices[n].gaps == 0 || limits.modes[n].fixed || limits.modes[n].smooth > 0) continue;
        TRY(find_amplification(r, slices[n], &amplification));
        if (amplification < 10 || amplification * fmax(r->best->error, DBL_EPSILON) < 1e-3) continue;
        return json_warn(r->summary,
                         "the data do not determine the model's values in the gaps, as in slice %" PRId64
                         " of mode %d, where a model that fits as well can differ widely; try a smaller model",
                         slices[n].index, n);
    }
    return TENFOLD_OK;
}
