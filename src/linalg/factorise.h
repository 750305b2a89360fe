/* Factorisations of wide matrices, by LAPACK. Inputs are left as they are, and results are new.
 *
 * The same input and kernels give the same bits. But rounding can change these results wholesale. */
#pragma once

#include "linalg/lapack.h"

/* The `count` largest eigenvalues of a Hermitian matrix, descending, with their vectors as columns. Reads the upper
 * triangle. */
MUST_CHECK tenfold_status matrix_eigen(pool *owner, matrix hermitian, int64_t count, double *values, matrix *vectors);
/* The same after the `skipped` largest. In a cluster of values, separate calls may give the same vector. */
MUST_CHECK tenfold_status matrix_eigen_after(pool *owner, matrix hermitian, int64_t skipped, int64_t count,
                                             double *values, matrix *vectors);

/* a = q r, where q has k = min(rows, columns) orthonormal columns, and r is triangular with a diagonal ≥ 0. `q` may be
 * NULL. */
MUST_CHECK tenfold_status matrix_qr(pool *owner, matrix a, matrix *q, matrix *r);

/* Updates a lower triangle L in place, so that L Lᴴ grows by columns columnsᴴ. Overwrites `columns`. */
MUST_CHECK tenfold_status matrix_absorb_columns(matrix lower, matrix columns);

/* a = u diag(values) v_adjoint, with k = min(rows, columns) descending values. */
MUST_CHECK tenfold_status matrix_svd(pool *owner, matrix a, matrix *u, double **values, matrix *v_adjoint);
/* The values of a square matrix, which is overwritten to save memory, and unless `u` is NULL its left vectors. */
MUST_CHECK tenfold_status matrix_svd_in_place(pool *owner, matrix square, double *values, matrix *u);

/* The numbers in the workspace of the fast SVD. LAPACK counts them in an int, so beyond INT_MAX the two above take a
 * slower way. These two do so beyond `limit`. */
int64_t svd_workspace(tenfold_dtype type, int64_t rows, int64_t columns);
MUST_CHECK tenfold_status matrix_svd_within(int64_t limit, pool *owner, matrix a, matrix *u, double **values,
                                            matrix *v_adjoint);
MUST_CHECK tenfold_status matrix_svd_in_place_within(int64_t limit, pool *owner, matrix square, double *values,
                                                     matrix *u);

/* Of a matrix of any type, whose precision says which values count as zero. */
MUST_CHECK tenfold_status matrix_pseudo_inverse(pool *owner, matrix a, matrix *inverse);

/* Writes a square `root` with root rootᴴ = V† for a positive semidefinite V: from its Cholesky factor, or from its
 * eigenvalues where it is near singular. `precision` is the relative accuracy of the right-hand sides it will meet.
 * Multiplying by the two roots in turn loses fewer digits than multiplying by V†. */
MUST_CHECK tenfold_status matrix_inverse_root(matrix semidefinite, double precision, matrix root);
