/* Subspace iteration: leading singular vectors from a few products with thin matrices, and no Gram matrix. */
#pragma once

#include "tensor/factor.h"

enum { SUBSPACE_STEPS = 2 };

/* Whether the shorter side is so little longer than the span is wide that the exact answer costs less. */
static inline bool subspace_is_found_exactly(int64_t side, int64_t rank) {
    return side <= 3 * rank;
}

/* Turns the orthonormal `u` towards the leading left singular vectors of Y, the sum of the terms (projection.h), the
 * strongest first. ‖uᴴ Y‖² never falls, and `gain` receives nearly all of its rise, the same on every process. For a
 * random `u` the columns of Yᴴ u are ill-conditioned, so the steps take more messages. Collective. */
MUST_CHECK tenfold_status subspace_improve(const factor *term, const factor *u, bool is_from_random, double *gain);
