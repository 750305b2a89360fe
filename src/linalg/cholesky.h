/* The Cholesky factor of a Gram matrix, as a way to orthonormal columns. Matrices are wide. */
#pragma once

#include "linalg/matrix.h"

/* Writes the triangle with upperᴴ upper = gram. `inflation` is the largest diagonal entry of the inverse of the
 * columns' cosines: 1 where they are orthogonal, and infinite where they are dependent or out of range. Dividing them
 * by the triangle leaves them orthonormal to about that many rounding errors. */
MUST_CHECK tenfold_status matrix_cholesky(matrix gram, matrix upper, double *inflation);

/* a = a upper⁻¹ */
void matrix_divide_by_upper(matrix a, matrix upper);
/* Turns the Gram matrix of `a` into that of a upper⁻¹. */
void matrix_divide_gram(matrix gram, matrix upper);

/* Up to this inflation, one division is as good as Householder's reflections. */
static const double HARMLESS_INFLATION = 4;
