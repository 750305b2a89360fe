/* A few leading singular pairs of an unfolding's short side, with no square matrix: the locally optimal block conjugate
 * gradient method on S Sᴴ, at one pass over the tensor a step. */
#pragma once

#include "tensor/unfolding.h"

enum { KRYLOV_SPARE_COLUMNS = 8 }; /* in a block, beyond those wanted */

/* `count` must be a small part of the side. Errors of `negligible` in the squared values are accepted. The results are
 * the same on every process, and mean nothing unless `converged` is set. Like those of a Gram matrix, the values have
 * half the digits. Collective. */
MUST_CHECK tenfold_status krylov_leading(pool *owner, const unfolding *u, int64_t count, double negligible,
                                         double *values, matrix *vectors, bool *converged);
