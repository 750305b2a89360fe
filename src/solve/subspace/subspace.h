/* Subspace iteration: leading singular vectors from a few products with thin matrices, and no Gram matrix. */
#pragma once

#include "tensor/factor.h"

enum { MOST_SUBSPACE_STEPS = 4 };

/* Whether the shorter side is so little longer than the span is wide that the exact answer costs less. */
static inline bool subspace_is_found_exactly(int64_t side, int64_t rank) {
    return side <= 3 * rank;
}

typedef struct subspace_effort {
    int least_steps, most_steps;
    double small_gain;   /* the least steps do if they gain less than this share of what they leave out of Y */
    bool is_from_random; /* so that the columns are not yet apart */
} subspace_effort;

/* Turns the orthonormal `u` towards the leading left singular vectors of Y, the sum of the terms (projection.h), the
 * strongest first. ‖uᴴ Y‖² never falls, and `gain` receives its rise, the same on every process. Collective. */
MUST_CHECK tenfold_status subspace_improve(const factor *term, const factor *u, subspace_effort effort, double *gain);
