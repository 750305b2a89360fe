#include "solve/cp/system.h"
#include "solve/cost/steps.h"

#include <math.h>
#include <string.h>

tenfold_status cp_system_create(pool *owner, const dataset *data, const model *m, cp_system **result) {
    int64_t rank = m->size.terms;
    cp_system *s = NULL;
    TRY(POOL_NEW(owner, 1, &s));
    s->model = m;
    s->data = data;
    data_use_factors(s->data, m->factors, rank, NULL);
    TRY(matrix_create(owner, dtype_wide(m->type), rank, rank, &s->others));
    for (int n = 0; n < m->layout.order; n++) {
        TRY(matrix_create(owner, dtype_wide(m->type), rank, rank, &s->grams[n]));
        TRY(factor_create(owner, &m->layout.modes[n], m->type, rank, &s->mttkrp[n]));
        TRY(POOL_NEW(owner, rank, &s->scales[n]));
    }
    TRY(POOL_NEW(owner, rank, &s->inner));
    *result = s;
    return cp_system_refresh_all(s);
}

tenfold_status cp_system_of_fit(pool *owner, const fit *f, cp_system **result) {
    TRY(cp_system_create(owner, f->data, &f->model, result));
    (*result)->ridge = f->prior.ridge;
    return TENFOLD_OK;
}

void cp_system_multiply_grams(cp_system *s, int mode) {
    matrix_fill(s->others, 1);
    for (int n = 0; n < s->model->layout.order; n++)
        if (n != mode) matrix_hadamard(s->others, s->grams[n]);
    matrix_conjugate(s->others);
    for (int64_t r = 0; s->ridge > 0 && r < s->others.rows; r++)
        matrix_set(s->others, r, r, (1 + s->ridge) * matrix_get(s->others, r, r));
}

tenfold_status cp_system_build(cp_system *s, int mode) {
    cp_system_multiply_grams(s, mode);
    return data_contract(s->data, mode, &s->mttkrp[mode]);
}

/* The Gram matrix and the inner products share a message. Each thread has a square for the one, and a row below it for
 * the others. */
static tenfold_status measure_columns(cp_system *s, int mode, const factor *a) {
    SCOPED_POOL(scratch);
    int64_t rank = a->local.columns;
    int threads = factor_threads(a);
    matrix sums;
    TRY(matrix_create(&scratch, a->local.type, threads * (rank + 1), rank, &sums));
#pragma omp parallel for num_threads(threads)
    for (int thread = 0; thread < threads; thread++) {
        matrix own = matrix_part(factor_portion(a), threads, thread);
        matrix own_sums = matrix_part(sums, threads, thread);
        matrix_cross(own, own, matrix_rows(own_sums, 0, rank));
        matrix_add_column_products(own, matrix_part(factor_portion(&s->mttkrp[mode]), threads, thread),
                                   matrix_at(own_sums, rank, 0));
    }
    for (int thread = 1; thread < threads; thread++)
        matrix_axpby(1, matrix_part(sums, threads, thread), 1, matrix_part(sums, threads, 0));
    matrix_copy(s->grams[mode], matrix_rows(sums, 0, rank));
    memcpy(s->inner, matrix_at(sums, rank, 0), (size_t)rank * sizeof *s->inner);
    summand parts[] = {{s->grams[mode], true}, summand_of_numbers(rank, s->inner)};
    data_invalidate(s->data, mode);
    return team_sum(s->model->layout.team, COUNT_OF(parts), parts);
}

tenfold_status cp_system_refresh(cp_system *s, int mode) {
    return measure_columns(s, mode, &s->model->factors[mode]);
}

tenfold_status cp_system_refresh_all(cp_system *s) {
    const model *m = s->model;
    summand parts[MAX_ORDER];
    for (int n = 0; n < m->layout.order; n++) {
        data_invalidate(s->data, n);
        parts[n] = factor_cross_part(&m->factors[n], &m->factors[n], s->grams[n]);
    }
    return team_sum(m->layout.team, m->layout.order, parts);
}

/* The norms are on the Gram matrix's diagonal. The data is of moderate magnitude, so only a negligible one underflows.
 */
void cp_system_normalise_gram(cp_system *s, int mode) {
    const double negligible = 1e-140;
    matrix gram = s->grams[mode];
    for (int64_t r = 0; r < gram.rows; r++) {
        double norm = sqrt(creal(matrix_get(gram, r, r)));
        s->scales[mode][r] = norm < negligible ? 0 : 1 / norm;
        s->model->weights[r] = norm < negligible ? 0 : norm;
        matrix_scale(matrix_rows(gram, r, 1), s->scales[mode][r]);
    }
    matrix_scale_columns(gram, s->scales[mode]);
}

tenfold_status cp_system_normalise(cp_system *s, int mode, const factor *b) {
    TRY(measure_columns(s, mode, b));
    cp_system_normalise_gram(s, mode);
    for (int64_t r = 0; r < b->local.columns; r++) s->inner[r] *= s->scales[mode][r];
    factor_scale_columns(b, s->scales[mode]);
    return TENFOLD_OK;
}

overlap cp_system_overlap(const cp_system *s, int mode) {
    const double *weights = s->model->weights;
    overlap sums = {0};
    for (int64_t i = 0; i < s->others.rows; i++) {
        sums.inner += weights[i] * s->inner[i];
        for (int64_t j = 0; j < s->others.rows; j++) {
            double cross = creal(matrix_get(s->grams[mode], i, j) * conj(matrix_get(s->others, i, j)));
            sums.squares += weights[i] * weights[j] * cross;
            if (i == j) sums.term_squares += weights[i] * weights[i] * cross;
        }
    }
    return sums;
}

method_cost cp_sweep_cost(const job_share *share, const model_size *size, double copies) {
    enum { SOLVING_SQUARES = 5 }; /* Vₙ, and its factorisation's workspace */
    double squares = (share->own.box.order + SOLVING_SQUARES) * gram_bytes(share, size);
    return (method_cost){tree_cost(share, size, true), copies * factors_bytes(share, size),
                         2 * largest_factor_bytes(share, size) + squares};
}
