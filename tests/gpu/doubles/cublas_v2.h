/* A test double of the part of cuBLAS that Tenfold uses. The names and codes are NVIDIA's. */
#pragma once

#include <stdint.h>

#pragma GCC visibility push(default)

#define CUBLAS_VER_MAJOR 0 /* so that no real library has the doubles' name */

typedef enum {
    CUBLAS_STATUS_SUCCESS = 0,
    CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_STATUS_EXECUTION_FAILED = 13
} cublasStatus_t;
typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C } cublasOperation_t;
typedef enum { CUDA_R_32F = 0, CUDA_R_64F = 1, CUDA_C_32F = 4, CUDA_C_64F = 5 } cudaDataType;
typedef enum { CUBLAS_COMPUTE_32F_PEDANTIC = 69, CUBLAS_COMPUTE_64F = 70 } cublasComputeType_t;
typedef enum { CUBLAS_GEMM_DEFAULT = -1 } cublasGemmAlgo_t;
typedef struct cublasContext *cublasHandle_t;

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle);
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle);
const char *cublasGetStatusString(cublasStatus_t code);
cublasStatus_t cublasGemmStridedBatchedEx_64(cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op,
                                             int64_t m, int64_t n, int64_t k, const void *alpha, const void *a,
                                             cudaDataType a_type, int64_t lda, long long a_step, const void *b,
                                             cudaDataType b_type, int64_t ldb, long long b_step, const void *beta,
                                             void *c, cudaDataType c_type, int64_t ldc, long long c_step, int64_t count,
                                             cublasComputeType_t compute, cublasGemmAlgo_t algorithm);
cublasStatus_t cublasGemmBatchedEx_64(cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int64_t m,
                                      int64_t n, int64_t k, const void *alpha, const void *const a[],
                                      cudaDataType a_type, int64_t lda, const void *const b[], cudaDataType b_type,
                                      int64_t ldb, const void *beta, void *const c[], cudaDataType c_type, int64_t ldc,
                                      int64_t count, cublasComputeType_t compute, cublasGemmAlgo_t algorithm);

#pragma GCC visibility pop
