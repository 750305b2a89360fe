/* Small or banded quadratic programs: the minimum of ½ xᵀH x − gᵀx + l1 Σ|xⱼ| for a positive definite H, over all x or
 * over x ≥ 0. A complex problem is posed in its real and imaginary parts. */
#pragma once

#include "base/pool.h"
#include "base/scalar.h"

typedef struct quadratic {
    int64_t size, band; /* real unknowns, and H's diagonals on one side of the main one */
    int64_t parts;      /* 2 where neighbours form a complex number, whose 2×2 block of H is a multiple of I */
    double *hessian;    /* see quadratic_entry */
    double *linear;     /* g */
    double l1;
    bool nonneg;

    /* Workspace. */
    double *slope, *step, *trial, *trial_slope, *reduced;
    int64_t *support;
} quadratic;

/* With H and g of zeros. */
MUST_CHECK tenfold_status quadratic_create(pool *owner, int64_t size, int64_t band, int64_t parts, quadratic *result);
/* What that takes. */
double quadratic_bytes(int64_t size, int64_t band);

/* H[i, j], for i ≤ j ≤ i + band. */
static inline double *quadratic_entry(const quadratic *q, int64_t i, int64_t j) {
    return &q->hessian[i * q->band + j];
}

/* Goes from `x` to the minimum, whose zeros are exact. From a feasible start the objective never rises. */
void quadratic_minimise(const quadratic *q, double *x);
