/* The leading eigenpairs of a Gram matrix where they dominate it, as a model's do beside noise. Subspace iteration then
 * reaches rounding level in a few products, long before LAPACK has made the matrix tridiagonal. */
#pragma once

#include "linalg/matrix.h"

/* As matrix_eigen, for as many pairs as `vectors` has columns. The matrix is positive semidefinite, with both
 * triangles. `found` is false, and the results mean nothing, unless the last value far exceeds the sum of the rest. */
MUST_CHECK tenfold_status matrix_dominant_pairs(matrix gram, double *values, matrix vectors, bool *found);
