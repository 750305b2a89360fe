#include "solve/cp/feasible.h"

#include <inttypes.h>
#include <math.h>

#include "dist/collectives.h"
#include "solve/constraints/unimodal.h"

/* How far a fixed factor may be from its constraint, since a file may hold single precision. */
static const double FILE_ROUNDING = 1e-6;

static tenfold_status find_second_peak(const factor *a, bool *is_found) {
    SCOPED_POOL(scratch);
    factor nearest;
    TRY(factor_clone(&scratch, a, &nearest));
    TRY(factor_make_unimodal(&nearest, false, NULL));
    matrix_axpby(-1, a->local, 1, nearest.local);
    *is_found = matrix_squares(nearest.local) > FILE_ROUNDING * FILE_ROUNDING;
    return TENFOLD_OK;
}

static tenfold_status check_fixed_constraints(const factor *a, const mode_constraint *limit, int mode,
                                              const char *advice) {
    SCOPED_POOL(scratch);
    bool negative = false;
    bool oblique = false;
    bool has_peaks = false;
    for (int64_t i = 0; limit->nonneg && i < a->local.rows; i++)
        for (int64_t r = 0; r < a->local.columns; r++) negative |= creal(matrix_get(a->local, i, r)) < 0;
    if (limit->orthogonal) {
        matrix gram;
        TRY(matrix_create(&scratch, a->local.type, a->local.columns, a->local.columns, &gram));
        TRY(factor_cross(a, a, gram));
        matrix_add_to_diagonal(gram, -1);
        oblique = sqrt(matrix_squares(gram)) > FILE_ROUNDING * (double)gram.rows;
    }
    if (limit->unimodal) TRY(find_second_peak(a, &has_peaks));
    if (!negative && !oblique && !has_peaks) return TENFOLD_OK;
    return INVALID("--fix keeps factor %d of the starting model, which is not %s; %s", mode,
                   negative  ? "nonneg"
                   : oblique ? "orthogonal"
                             : "unimodal",
                   advice);
}

/* A column of zeros would keep its component out of every other mode's equations. */
static tenfold_status revive_zero_columns(const run *r, const mode_constraint *limit, const factor *a, int mode) {
    SCOPED_POOL(scratch);
    double *norms = NULL;
    TRY(POOL_NEW(&scratch, a->local.columns, &norms));
    TRY(factor_column_norms(a, norms));
    for (int64_t j = 0; j < a->local.columns; j++) {
        if (norms[j] > 0) continue;
        if (limit->fixed)
            return INVALID("--fix keeps factor %d of the starting model, whose column %" PRId64 " is all zeros", mode,
                           j);
        factor column = factor_columns(a, j, 1);
        factor_randomise(&column, random_branch(run_key(r, "zero column", mode), j));
        TRY(factor_normalise(&column, &norms[j]));
    }
    return TENFOLD_OK;
}

/* The mode that can take a component's sign, or NO_MODE. */
static int sign_carrier(const constraints *limits, int order) {
    for (int n = 0; n < order; n++)
        if (!mode_keeps_sign(&limits->modes[n])) return n;
    return NO_MODE;
}

static void flip_column(const model *m, int mode, int64_t r) {
    if (mode != NO_MODE) matrix_scale(matrix_columns(m->factors[mode].local, r, 1), -1);
}

tenfold_status cp_condition_start(const run *r, const model *m) {
    const double most_ratio = 1e6; /* between the weights and the data, beyond which the start is in other units */
    const constraints *limits = &r->problem.constraints;
    int order = m->layout.order;
    bool is_positive = loss_kind_of(r->plan->loss)->is_positive;
    const char *advice = is_positive ? "this loss needs it to be" : "constrain the other modes alone";
    double largest = 0;
    for (int n = 0; n < order; n++)
        if (limits->modes[n].fixed) matrix_copy(m->factors[n].local, r->given->model.factors[n].local);
    TRY(model_unit_columns(m));
    for (int n = 0; n < order; n++) {
        TRY(revive_zero_columns(r, &limits->modes[n], &m->factors[n], n));
        if (limits->modes[n].fixed) TRY(check_fixed_constraints(&m->factors[n], &limits->modes[n], n, advice));
    }
    for (int64_t j = 0; j < m->size.terms; j++) {
        if (m->weights[j] < 0) flip_column(m, sign_carrier(limits, order), j);
        m->weights[j] = fabs(m->weights[j]);
        largest = fmax(largest, m->weights[j]);
    }
    bool in_range = largest > r->problem.data->norm / most_ratio && largest < most_ratio * r->problem.data->norm;
    for (int64_t j = 0; !in_range && j < m->size.terms; j++)
        m->weights[j] = r->problem.data->norm / sqrt((double)m->size.terms);
    return TENFOLD_OK;
}

/* Keeps the larger of each column's positive and negative parts. */
static tenfold_status make_nonneg(const model *m, int mode, int carrier) {
    SCOPED_POOL(scratch);
    const factor *a = &m->factors[mode];
    int64_t rank = m->size.terms;
    double *balance = NULL;
    double *norms = NULL;
    TRY(POOL_NEW(&scratch, rank, &balance));
    TRY(POOL_NEW(&scratch, rank, &norms));
    for (int64_t i = 0; i < factor_share(a).rows; i++)
        for (int64_t r = 0; r < rank; r++) {
            double entry = creal(matrix_get(a->local, i, r));
            balance[r] += entry * fabs(entry);
        }
    TRY(team_total(m->layout.team, rank, balance));
    for (int64_t r = 0; r < rank; r++) {
        if (balance[r] >= 0) continue;
        flip_column(m, mode, r);
        flip_column(m, carrier, r);
    }
    for (int64_t i = 0; i < a->local.rows; i++)
        for (int64_t r = 0; r < rank; r++)
            if (creal(matrix_get(a->local, i, r)) <= 0) matrix_set(a->local, i, r, 0);
    TRY(factor_normalise(a, norms));
    for (int64_t r = 0; r < rank; r++) m->weights[r] *= norms[r];
    return TENFOLD_OK;
}

static tenfold_status make_unimodal(const model *m, int mode, bool nonneg, int carrier) {
    SCOPED_POOL(scratch);
    bool *is_flipped = NULL;
    if (!nonneg) TRY(POOL_NEW(&scratch, m->size.terms, &is_flipped));
    TRY(factor_make_unimodal(&m->factors[mode], nonneg, is_flipped));
    for (int64_t r = 0; is_flipped && r < m->size.terms; r++)
        if (is_flipped[r]) flip_column(m, carrier, r);
    return model_unit_columns(m);
}

tenfold_status cp_make_feasible(const constraints *limits, const model *m) {
    for (int n = 0; n < m->layout.order; n++) {
        const mode_constraint *limit = &limits->modes[n];
        if (limit->nonneg && !limit->fixed) TRY(make_nonneg(m, n, sign_carrier(limits, m->layout.order)));
        if (limit->unimodal && !limit->fixed)
            TRY(make_unimodal(m, n, limit->nonneg, sign_carrier(limits, m->layout.order)));
        if (limit->orthogonal && !limit->fixed) TRY(factor_make_polar(&m->factors[n]));
    }
    return TENFOLD_OK;
}
