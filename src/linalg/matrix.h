/* Dense matrices in C order, on one process. A matrix is a view: it is passed by value, and a pool owns its data.
 *
 * Operands have the same type unless a function says that it converts. "Wide" means double precision. */
#pragma once

#include <complex.h>

#include "base/pool.h"
#include "base/random.h"
#include "base/scalar.h"
#include "base/sizes.h"
#include "kernels/blas.h"

typedef struct matrix {
    tenfold_dtype type;
    int64_t rows, columns;
    int64_t stride; /* elements from one row to the next */
    void *data;
} matrix;

/* Of zeros. */
MUST_CHECK tenfold_status matrix_create(pool *owner, tenfold_dtype type, int64_t rows, int64_t columns, matrix *result);
/* A dense copy of op(a), converted to `type`. */
MUST_CHECK tenfold_status matrix_convert(pool *owner, matrix a, transpose op, tenfold_dtype type, matrix *result);
MUST_CHECK tenfold_status matrix_clone(pool *owner, matrix a, matrix *result);
/* op(a) op(b), as a new matrix. */
MUST_CHECK tenfold_status matrix_product(pool *owner, matrix a, transpose a_op, matrix b, transpose b_op,
                                         matrix *result);

static inline matrix matrix_over(tenfold_dtype type, int64_t rows, int64_t columns, const void *data) {
    return (matrix){type, rows, columns, columns, (void *)data};
}

static inline void *matrix_at(matrix a, int64_t row, int64_t column) {
    return dtype_advance(a.type, a.data, row * a.stride + column);
}

static inline matrix matrix_rows(matrix a, int64_t first, int64_t count) {
    return (matrix){a.type, count, a.columns, a.stride, matrix_at(a, first, 0)};
}

/* One of so many even parts of the rows. */
static inline matrix matrix_part(matrix a, int64_t parts, int64_t part) {
    int64_t first = even_split(a.rows, parts, part);
    return matrix_rows(a, first, even_split(a.rows, parts, part + 1) - first);
}

static inline matrix matrix_columns(matrix a, int64_t first, int64_t count) {
    return (matrix){a.type, a.rows, count, a.stride, matrix_at(a, 0, first)};
}

/* One element of a wide matrix. A real matrix takes the real part. */
static inline double complex matrix_get(matrix a, int64_t row, int64_t column) {
    const double *parts = matrix_at(a, row, column);
    return CMPLX(parts[0], dtype_is_complex(a.type) ? parts[1] : 0);
}

static inline void matrix_set(matrix a, int64_t row, int64_t column, double complex value) {
    double *parts = matrix_at(a, row, column);
    parts[0] = creal(value);
    if (dtype_is_complex(a.type)) parts[1] = cimag(value);
}

/* to = op(from), converted. */
void matrix_assign(matrix to, matrix from, transpose op);
void matrix_copy(matrix to, matrix from);
void matrix_zero(matrix a);
/* c = alpha op(a) op(b) + beta c */
void matrix_multiply(double alpha, matrix a, transpose a_op, matrix b, transpose b_op, double beta, matrix c);
/* product = leftᴴ right, for any number of rows */
void matrix_cross(matrix left, matrix right, matrix product);
/* The upper triangle of gram = op(a) op(a)ᴴ, where op is PLAIN or ADJOINT. */
void matrix_gram(matrix a, transpose op, matrix gram);
/* y = alpha x + beta y */
void matrix_axpby(double alpha, matrix x, double beta, matrix y);
void matrix_scale(matrix a, double factor);
/* a = a ∗ b */
void matrix_hadamard(matrix a, matrix b);
/* sum += a ∗ b, all dense */
void matrix_add_hadamard(matrix sum, matrix a, matrix b);
/* Each row of a = that row ∗ `row` */
void matrix_multiply_rows(matrix a, matrix row);
void matrix_conjugate(matrix a);
/* Σ conj(a) b */
double complex matrix_inner(matrix a, matrix b);
/* The squared Frobenius norm. */
double matrix_squares(matrix a);
/* product = parts[0] ⊙ … ⊙ parts[count − 1], with the last one's rows running fastest; a row of ones for a count of 0.
 */
void matrix_khatri_rao(int count, const matrix *parts, matrix product);
/* product = a ⊗ b */
void matrix_kronecker(matrix a, matrix b, matrix product);
void matrix_fill(matrix a, double value);

/* Those that follow take wide matrices only. */
void matrix_add_to_diagonal(matrix a, double value);
/* Its real part. */
double matrix_trace(matrix square);
/* Makes a square matrix Hermitian from its upper triangle. */
void matrix_mirror_upper(matrix square);
void matrix_scale_columns(matrix a, const double *factors);
/* sums[j] += Re ⟨column j of a, column j of b⟩ */
void matrix_add_column_products(matrix a, matrix b, double *sums);
/* Column j of `to` = column order[j] of `from`. */
void matrix_select_columns(matrix to, matrix from, const int64_t *order);
/* Standard normal real and imaginary parts, as the rows from `first_row` on of a matrix that `key` determines. */
void matrix_randomise(matrix a, random_key key, int64_t first_row);
