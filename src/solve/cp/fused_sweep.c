/* A new factor's Gram matrix is not summed at once. It travels with each later Mₙ of the sweep, and until it has come
 * the factor is contracted as it is, with columns that are not of unit norm.
 *
 * The groups that sum an Mₙ may differ in the last bits of such a Gram matrix. Each solves only for its own rows, so
 * that does no harm. What outlasts the sweep comes from one sum over the whole team. */
#include "solve/cp/fused_sweep.h"

#include <string.h>

#include "dist/alike.h"
#include "linalg/factorise.h"

bool fused_sweep_pays(const cp_system *s) {
    /* In the time that a message takes to start, a network moves about the first, and a core scales the second. */
    enum { MOST_MORE_NUMBERS = 4096, MOST_FACTOR_NUMBERS = 1 << 15 };
    const layout *on = &s->model->layout;
    int64_t rank = s->model->size.terms;
    bool pays =
        on->team->all.size > 1 && on->team->rounding == ALIKE && on->order * rank * rank / 4 <= MOST_MORE_NUMBERS;
    for (int n = 0; n < on->order; n++) pays &= on->shape[n] / on->modes[n].along.size * rank <= MOST_FACTOR_NUMBERS;
    return pays;
}

/* This process's share of a factor's rows, in a sum among those that have the same rows of another mode. */
static factor portion_beside(const model *m, int mode, int other) {
    factor a = m->factors[mode];
    a.rows.across = group_alone(m->layout.team);
    for (int n = 0; n < m->layout.order; n++)
        if (n != mode && n != other)
            a.local = matrix_part(a.local, m->layout.modes[n].along.size, m->layout.modes[n].along.rank);
    return a;
}

/* Finds Mₙ and Vₙ as they would be for unit columns. `scales` receives the factors by which that changed Mₙ. */
static tenfold_status build(cp_system *s, int mode, double *scales) {
    const factor *right = &s->mttkrp[mode];
    summand parts[MAX_ORDER] = {{right->local, false}};
    TRY(data_contract_part(s->data, mode, right));
    for (int n = 0; n < mode; n++) {
        factor own = portion_beside(s->model, n, mode);
        parts[1 + n] = factor_cross_part(&own, &own, s->grams[n]);
    }
    TRY(group_sum_parts(&right->rows.across, right->rows.length, 1 + mode, parts));
    for (int n = 0; n < mode; n++) cp_system_normalise_gram(s, n);
    for (int64_t r = 0; r < right->local.columns; r++) {
        scales[r] = 1;
        for (int n = 0; n < mode; n++) scales[r] *= s->scales[n][r];
    }
    matrix_scale_columns(right->local, scales);
    cp_system_multiply_grams(s, mode);
    return TENFOLD_OK;
}

/* Only the last factor keeps the weights. The others get norms near 1, so that no contraction overflows. */
static tenfold_status update(cp_system *s, int mode) {
    SCOPED_POOL(scratch);
    const factor *a = &s->model->factors[mode];
    double *scales = NULL;
    matrix root;
    TRY(POOL_NEW(&scratch, a->local.columns, &scales));
    TRY(matrix_clone(&scratch, s->others, &root));
    TRY(build(s, mode, scales));
    TRY(matrix_inverse_root(s->others, dtype_epsilon(s->model->type), root));
    TRY(factor_solve_by_root(a, &s->mttkrp[mode], root));
    for (int64_t r = 0; r < a->local.columns; r++) scales[r] /= s->data->norm;
    if (mode < s->model->layout.order - 1) matrix_scale_columns(a->local, scales);
    data_invalidate(s->data, mode);
    return TENFOLD_OK;
}

static tenfold_status normalise_all(cp_system *s) {
    const model *m = s->model;
    int last = m->layout.order - 1;
    summand parts[MAX_ORDER + 1];
    for (int n = 0; n <= last; n++) parts[n] = factor_cross_part(&m->factors[n], &m->factors[n], s->grams[n]);
    memset(s->inner, 0, (size_t)m->size.terms * sizeof *s->inner);
    matrix_add_column_products(factor_portion(&m->factors[last]), factor_portion(&s->mttkrp[last]), s->inner);
    parts[last + 1] = summand_of_numbers(m->size.terms, s->inner);
    TRY(team_sum(m->layout.team, last + 2, parts));
    for (int n = 0; n <= last; n++) {
        cp_system_normalise_gram(s, n);
        matrix_scale_columns(m->factors[n].local, s->scales[n]);
        data_columns_scaled(s->data, n, s->scales[n]);
    }
    for (int64_t r = 0; r < m->size.terms; r++) s->inner[r] *= s->scales[last][r];
    cp_system_multiply_grams(s, last);
    return team_unify(m->layout.team, m->size.terms * (int64_t)sizeof *m->weights, m->weights);
}

tenfold_status fused_sweep(cp_system *s) {
    for (int n = 0; n < s->model->layout.order; n++) TRY(update(s, n));
    return normalise_all(s);
}
