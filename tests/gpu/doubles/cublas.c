/* Products by their definition, in column-major order. In single precision each is one running sum, which is the worst
 * that cuBLAS may do. */
#include <complex.h>
#include <stdlib.h>
#include <string.h>

#include "cublas_v2.h"
#include "doubles.h"

struct cublasContext {
    bool is_live;
};

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    if (double_fails() || !(*handle = malloc(sizeof **handle))) return CUBLAS_STATUS_ALLOC_FAILED;
    (*handle)->is_live = true;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    DOUBLE_REQUIRE(handle && handle->is_live);
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t code) {
    return code == CUBLAS_STATUS_EXECUTION_FAILED ? "the function failed to launch on the GPU" : "another status";
}

static bool is_single(cudaDataType type) {
    return type == CUDA_R_32F || type == CUDA_C_32F;
}

static int64_t parts_of(cudaDataType type) {
    return type == CUDA_C_32F || type == CUDA_C_64F ? 2 : 1;
}

static int64_t bytes_of(cudaDataType type) {
    return parts_of(type) * (is_single(type) ? 4 : 8);
}

/* The accesses were checked as a whole, and checking each again would take most of the tests' time. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

UNCHECKED static inline double part_at(cudaDataType type, const void *data, int64_t index) {
    if (!is_single(type)) return ((const double *)data)[index];
    union {
        float number;
        uint32_t bits;
    } value = {((const float *)data)[index]};
    if (gpu_double.tf32) value.bits &= ~(uint32_t)0x1fff;
    return value.number;
}

UNCHECKED static inline double complex number_at(cudaDataType type, const void *data, int64_t index) {
    if (parts_of(type) == 1) return part_at(type, data, index);
    return __builtin_complex(part_at(type, data, 2 * index), part_at(type, data, 2 * index + 1));
}

static void store(cudaDataType type, void *data, int64_t index, double complex value) {
    float complex narrow = (float complex)value;
    memcpy((char *)data + index * bytes_of(type), is_single(type) ? (void *)&narrow : &value, (size_t)bytes_of(type));
}

/* `count` matrices op(x) of that size. */
typedef struct operand {
    const void *data;
    cudaDataType type;
    cublasOperation_t op;
    int64_t rows, columns, leading, step, count;
} operand;

static void reach(operand x, bool is_open) {
    int64_t stored_rows = x.op == CUBLAS_OP_N ? x.rows : x.columns;
    int64_t stored_columns = x.op == CUBLAS_OP_N ? x.columns : x.rows;
    DOUBLE_REQUIRE(x.op == CUBLAS_OP_N || x.op == CUBLAS_OP_T || x.op == CUBLAS_OP_C);
    DOUBLE_REQUIRE(x.leading >= stored_rows && x.step >= 0 && (uintptr_t)x.data % (uintptr_t)bytes_of(x.type) == 0);
    int64_t span = (x.count - 1) * x.step + (stored_columns - 1) * x.leading + stored_rows;
    double_reach(x.data, (size_t)(span * bytes_of(x.type)), is_open);
}

UNCHECKED static inline double complex entry_of(const operand *x, int64_t which, int64_t i, int64_t j) {
    if (x->op == CUBLAS_OP_N) return number_at(x->type, x->data, which * x->step + i + j * x->leading);
    double complex value = number_at(x->type, x->data, which * x->step + j + i * x->leading);
    return x->op == CUBLAS_OP_C ? conj(value) : value;
}

UNCHECKED static double complex inner(const operand *a, const operand *b, int64_t which, int64_t i, int64_t j) {
    double complex sum = 0;
    for (int64_t k = 0; k < a->columns; k++) {
        sum += entry_of(a, which, i, k) * entry_of(b, which, k, j);
        if (is_single(a->type)) sum = (float complex)sum;
    }
    return sum;
}

/* The results of a batch must not overlap: they follow each other, or their columns take turns. */
static bool lie_apart(operand c) {
    return c.count == 1 || c.step >= (c.columns - 1) * c.leading + c.rows ||
           (c.step >= c.rows && c.leading >= (c.count - 1) * c.step + c.rows);
}

cublasStatus_t cublasGemmStridedBatchedEx_64(cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op,
                                             int64_t m, int64_t n, int64_t k, const void *alpha, const void *a,
                                             cudaDataType a_type, int64_t lda, long long a_step, const void *b,
                                             cudaDataType b_type, int64_t ldb, long long b_step, const void *beta,
                                             void *c, cudaDataType c_type, int64_t ldc, long long c_step, int64_t count,
                                             cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
    operand all[] = {{a, a_type, a_op, m, k, lda, a_step, count},
                     {b, b_type, b_op, k, n, ldb, b_step, count},
                     {c, c_type, CUBLAS_OP_N, m, n, ldc, c_step, count}};
    DOUBLE_REQUIRE(handle && handle->is_live && algorithm == CUBLAS_GEMM_DEFAULT);
    DOUBLE_REQUIRE(m > 0 && n > 0 && k > 0 && count > 0 && lie_apart(all[2]) && c != a && c != b);
    DOUBLE_REQUIRE(a_type == c_type && b_type == c_type);
    DOUBLE_REQUIRE(compute == (is_single(c_type) ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F));
    if (double_fails()) return CUBLAS_STATUS_EXECUTION_FAILED;
    double complex scale = number_at(c_type, alpha, 0), kept = number_at(c_type, beta, 0);
    for (int i = 0; i < 3; i++) reach(all[i], true);
    for (int64_t which = 0; which < count; which++)
        for (int64_t j = 0; j < n; j++)
            for (int64_t i = 0; i < m; i++) {
                double complex earlier = kept == 0 ? 0 : kept * entry_of(&all[2], which, i, j);
                store(c_type, c, which * c_step + i + j * ldc, scale * inner(&all[0], &all[1], which, i, j) + earlier);
            }
    for (int i = 0; i < 3; i++) reach(all[i], false);
    return CUBLAS_STATUS_SUCCESS;
}
