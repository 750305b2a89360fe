/* Matrix products by BLAS, for all four types. Matrices are row-major, and every size and stride must fit an int. */
#pragma once

#include "base/scalar.h"

typedef enum transpose { PLAIN, TRANSPOSED, ADJOINT } transpose;

/* C = alpha op(A) op(B) + beta C, where C is m × n and op(A) is m × k. */
void blas_gemm(tenfold_dtype type, enum transpose a_op, enum transpose b_op, int64_t m, int64_t n, int64_t k,
               double alpha, const void *a, int64_t a_stride, const void *b, int64_t b_stride, double beta, void *c,
               int64_t c_stride);

/* The upper triangle of C = op(A) op(A)ᴴ + beta C, where op(A) is n × k and op is PLAIN or ADJOINT. */
void blas_herk(tenfold_dtype type, transpose op, int64_t n, int64_t k, const void *a, int64_t a_stride, double beta,
               void *c, int64_t c_stride);

/* y += x, for any count. */
void blas_add(tenfold_dtype type, int64_t count, const void *x, void *y);
