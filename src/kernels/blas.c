#include "kernels/blas.h"

#include "base/sizes.h"
#include "kernels/blas_library.h"

static enum CBLAS_TRANSPOSE blas_op(tenfold_dtype type, transpose op) {
    if (op == PLAIN) return CblasNoTrans;
    return op == ADJOINT && dtype_is_complex(type) ? CblasConjTrans : CblasTrans;
}

/* BLAS refuses a stride of 0 even for an empty matrix. */
static int blas_stride(int64_t stride) {
    return (int)max64(stride, 1);
}

void blas_gemm(tenfold_dtype type, enum transpose a_op, enum transpose b_op, int64_t m, int64_t n, int64_t k,
               double alpha, const void *a, int64_t a_stride, const void *b, int64_t b_stride, double beta, void *c,
               int64_t c_stride) {
    if (m == 0 || n == 0) return;
    enum CBLAS_TRANSPOSE op_a = blas_op(type, a_op), op_b = blas_op(type, b_op);
    int lda = blas_stride(a_stride), ldb = blas_stride(b_stride), ldc = blas_stride(c_stride);
    if (type == TENFOLD_FLOAT32)
        cblas_sgemm(CblasRowMajor, op_a, op_b, (int)m, (int)n, (int)k, (float)alpha, a, lda, b, ldb, (float)beta, c,
                    ldc);
    else if (type == TENFOLD_FLOAT64)
        cblas_dgemm(CblasRowMajor, op_a, op_b, (int)m, (int)n, (int)k, alpha, a, lda, b, ldb, beta, c, ldc);
    else if (type == TENFOLD_COMPLEX64)
        cblas_cgemm(CblasRowMajor, op_a, op_b, (int)m, (int)n, (int)k, (float[2]){(float)alpha}, a, lda, b, ldb,
                    (float[2]){(float)beta}, c, ldc);
    else
        cblas_zgemm(CblasRowMajor, op_a, op_b, (int)m, (int)n, (int)k, (double[2]){alpha}, a, lda, b, ldb,
                    (double[2]){beta}, c, ldc);
}

void blas_herk(tenfold_dtype type, transpose op, int64_t n, int64_t k, const void *a, int64_t a_stride, double beta,
               void *c, int64_t c_stride) {
    if (n == 0) return;
    enum CBLAS_TRANSPOSE op_a = blas_op(type, op);
    int lda = blas_stride(a_stride), ldc = blas_stride(c_stride);
    if (type == TENFOLD_FLOAT32)
        cblas_ssyrk(CblasRowMajor, CblasUpper, op_a, (int)n, (int)k, 1, a, lda, (float)beta, c, ldc);
    else if (type == TENFOLD_FLOAT64)
        cblas_dsyrk(CblasRowMajor, CblasUpper, op_a, (int)n, (int)k, 1, a, lda, beta, c, ldc);
    else if (type == TENFOLD_COMPLEX64)
        cblas_cherk(CblasRowMajor, CblasUpper, op_a, (int)n, (int)k, 1, a, lda, (float)beta, c, ldc);
    else
        cblas_zherk(CblasRowMajor, CblasUpper, op_a, (int)n, (int)k, 1, a, lda, beta, c, ldc);
}

void blas_add(tenfold_dtype type, int64_t count, const void *x, void *y) {
    enum { MOST_NUMBERS = 1 << 30 };
    int64_t numbers = count * dtype_parts(type);
    for (int64_t done = 0; done < numbers; done += MOST_NUMBERS) {
        int length = (int)min64(numbers - done, MOST_NUMBERS);
        if (dtype_is_single(type))
            cblas_saxpy(length, 1, (const float *)x + done, 1, (float *)y + done, 1);
        else
            cblas_daxpy(length, 1, (const double *)x + done, 1, (double *)y + done, 1);
    }
}
