#include "solve/constraints/program.h"

#include <math.h>

double damping_for(double precision) {
    const double exponent = 2.0 / 3;
    return pow(precision, exponent);
}

double complex gram_entry(const factor_problem *p, int64_t row, int64_t r, int64_t s) {
    if (!p->row_grams) return matrix_get(p->gram, r, s);
    matrix pairs = p->row_grams->local;
    return r <= s ? matrix_get(pairs, row, pair_index(r, s)) : conj(matrix_get(pairs, row, pair_index(s, r)));
}

tenfold_status find_shifts(pool *owner, const factor_problem *p, shifts *result) {
    TRY(POOL_NEW(owner, p->gram.rows, &result->diagonal));
    TRY(POOL_NEW(owner, p->gram.rows, &result->damping));
    for (int64_t r = 0; r < p->gram.rows; r++) {
        double size = creal(matrix_get(p->gram, r, r));
        result->damping[r] = damping_for(p->precision) * (size > 0 ? size : 1) * (p->scale > 0 ? p->scale : 1);
        result->diagonal[r] = result->damping[r] + (p->ridge ? p->ridge[r] : 0);
    }
    return TENFOLD_OK;
}

void enter_pair(const quadratic *q, int64_t r, int64_t s, double complex value) {
    int64_t i = r * q->parts;
    int64_t j = s * q->parts;
    *quadratic_entry(q, i, j) = creal(value);
    if (q->parts == 1) return;
    *quadratic_entry(q, i + 1, j + 1) = creal(value);
    if (r == s) return;
    *quadratic_entry(q, i, j + 1) = cimag(value);
    *quadratic_entry(q, i + 1, j) = -cimag(value);
}

tenfold_status create_program(pool *owner, const factor_problem *p, int64_t numbers, int64_t band, quadratic *q) {
    int64_t parts = dtype_parts(p->gram.type);
    TRY(quadratic_create(owner, numbers * parts, band, parts, q));
    q->l1 = p->l1;
    q->nonneg = p->nonneg;
    return TENFOLD_OK;
}
