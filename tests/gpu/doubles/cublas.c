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
    const int64_t *offsets; /* in place of the step, or NULL */
} operand;

UNCHECKED static inline int64_t start_of(const operand *x, int64_t which) {
    return x->offsets ? x->offsets[which] : which * x->step;
}

static void reach(operand x, bool is_open) {
    int64_t stored_rows = x.op == CUBLAS_OP_N ? x.rows : x.columns;
    int64_t stored_columns = x.op == CUBLAS_OP_N ? x.columns : x.rows;
    DOUBLE_REQUIRE(x.op == CUBLAS_OP_N || x.op == CUBLAS_OP_T || x.op == CUBLAS_OP_C);
    DOUBLE_REQUIRE(x.leading >= stored_rows && (x.offsets || x.step > 0) &&
                   (uintptr_t)x.data % (uintptr_t)bytes_of(x.type) == 0);
    int64_t last = 0;
    for (int64_t which = 0; which < x.count; which++) {
        DOUBLE_REQUIRE(start_of(&x, which) >= 0);
        if (start_of(&x, which) > last) last = start_of(&x, which);
    }
    int64_t span = last + (stored_columns - 1) * x.leading + stored_rows;
    double_reach(x.data, (size_t)(span * bytes_of(x.type)), is_open);
}

UNCHECKED static inline double complex entry_of(const operand *x, int64_t which, int64_t i, int64_t j) {
    if (x->op == CUBLAS_OP_N) return number_at(x->type, x->data, start_of(x, which) + i + j * x->leading);
    double complex value = number_at(x->type, x->data, start_of(x, which) + j + i * x->leading);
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
    return c.count == 1 || c.offsets || c.step >= (c.columns - 1) * c.leading + c.rows ||
           (c.step >= c.rows && c.leading >= (c.count - 1) * c.step + c.rows);
}

static cublasStatus_t multiply(cublasHandle_t handle, const void *alpha, const operand *all, const void *beta,
                               cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
    const operand *c = &all[2];
    DOUBLE_REQUIRE(handle && handle->is_live && algorithm == CUBLAS_GEMM_DEFAULT);
    DOUBLE_REQUIRE(c->rows > 0 && c->columns > 0 && all->columns > 0 && c->count > 0 && lie_apart(*c));
    DOUBLE_REQUIRE(c->data != all[0].data && c->data != all[1].data && all[0].type == c->type &&
                   all[1].type == c->type);
    DOUBLE_REQUIRE(compute == (is_single(c->type) ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_64F));
    if (double_fails()) return CUBLAS_STATUS_EXECUTION_FAILED;
    gpu_double.products++;
    double complex scale = number_at(c->type, alpha, 0), kept = number_at(c->type, beta, 0);
    for (int i = 0; i < 3; i++) reach(all[i], true);
    for (int64_t which = 0; which < c->count; which++)
        for (int64_t j = 0; j < c->columns; j++)
            for (int64_t i = 0; i < c->rows; i++) {
                double complex earlier = kept == 0 ? 0 : kept * entry_of(c, which, i, j);
                store(c->type, (void *)c->data, start_of(c, which) + i + j * c->leading,
                      scale * inner(&all[0], &all[1], which, i, j) + earlier);
            }
    for (int i = 0; i < 3; i++) reach(all[i], false);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx_64(cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op,
                                             int64_t m, int64_t n, int64_t k, const void *alpha, const void *a,
                                             cudaDataType a_type, int64_t lda, long long a_step, const void *b,
                                             cudaDataType b_type, int64_t ldb, long long b_step, const void *beta,
                                             void *c, cudaDataType c_type, int64_t ldc, long long c_step, int64_t count,
                                             cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
    operand all[] = {{a, a_type, a_op, m, k, lda, a_step, count, NULL},
                     {b, b_type, b_op, k, n, ldb, b_step, count, NULL},
                     {c, c_type, CUBLAS_OP_N, m, n, ldc, c_step, count, NULL}};
    return multiply(handle, alpha, all, beta, compute, algorithm);
}

/* The pointers are in the device's memory too. */
static void follow(const void *const *pointers, int64_t *offsets, operand *x) {
    double_reach(pointers, (size_t)x->count * sizeof *pointers, true);
    x->data = *pointers;
    x->offsets = offsets;
    for (int64_t i = 0; i < x->count; i++)
        offsets[i] = ((const char *)pointers[i] - (const char *)x->data) / bytes_of(x->type);
    double_reach(pointers, (size_t)x->count * sizeof *pointers, false);
}

cublasStatus_t cublasGemmBatchedEx_64(cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int64_t m,
                                      int64_t n, int64_t k, const void *alpha, const void *const a[],
                                      cudaDataType a_type, int64_t lda, const void *const b[], cudaDataType b_type,
                                      int64_t ldb, const void *beta, void *const c[], cudaDataType c_type, int64_t ldc,
                                      int64_t count, cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
    operand all[] = {{NULL, a_type, a_op, m, k, lda, 0, count, NULL},
                     {NULL, b_type, b_op, k, n, ldb, 0, count, NULL},
                     {NULL, c_type, CUBLAS_OP_N, m, n, ldc, 0, count, NULL}};
    const void *const *pointers[] = {a, b, (const void *const *)c};
    int64_t *offsets = calloc(3 * (size_t)count, sizeof *offsets);
    DOUBLE_REQUIRE(offsets);
    for (int i = 0; i < 3; i++) follow(pointers[i], offsets + i * count, &all[i]);
    cublasStatus_t status = multiply(handle, alpha, all, beta, compute, algorithm);
    free(offsets);
    return status;
}
