/* Subspace iteration: leading singular vectors from a few products with thin matrices, and no Gram matrix. */
#pragma once

#include "tensor/factor.h"

enum { MOST_SUBSPACE_STEPS = 4 };

/* Whether the shorter side is so little longer than the span is wide that the exact answer costs less. */
static inline bool subspace_is_found_exactly(int64_t side, int64_t rank) {
    return side <= 3 * rank;
}

/* uᴴ y, dense. Collective. */
MUST_CHECK tenfold_status subspace_project(pool *owner, const factor *y, const factor *u, matrix *result);

typedef struct subspace_effort {
    int least_steps, most_steps;
    double small_gain; /* steps end once they gain less than this share of what they leave out of y */
} subspace_effort;

/* Turns the orthonormal `u` towards the leading left singular vectors of `y`, the strongest first. ‖uᴴ y‖² never falls,
 * and `gain` receives its rise, the same on every process. `projection`, unless NULL, receives the new uᴴ y.
 * Collective. */
MUST_CHECK tenfold_status subspace_improve(pool *owner, const factor *y, const factor *u, subspace_effort effort,
                                           double *gain, matrix *projection);
