#include "gpu/cuda/cublas.h"

#include <cublas_v2.h>
#include <dlfcn.h>
#include <stdio.h>

typedef struct cublas {
    __typeof__(cublasCreate_v2) *create;
    __typeof__(cublasDestroy_v2) *destroy;
    __typeof__(cublasGetStatusString) *status_text;
    __typeof__(cublasGemmStridedBatchedEx_64) *multiply;
    cublasHandle_t handle;
} cublas;

static tenfold_status status_of(const cublas *library, cublasStatus_t code) {
    if (code == CUBLAS_STATUS_SUCCESS) return TENFOLD_OK;
    if (code == CUBLAS_STATUS_ALLOC_FAILED) return OUT_OF_MEMORY(" on the GPU");
    return FAILED("the GPU failed in cuBLAS: %s", library->status_text(code));
}

static tenfold_status find_function(void *loaded, const char *name, void *result) {
    *(void **)result = dlsym(loaded, name);
    return *(void **)result ? TENFOLD_OK : INVALID("cuBLAS has no %s", name);
}

/* It stays loaded, since it would take long to load again. */
static tenfold_status load(cublas *library) {
    char name[32];
    snprintf(name, sizeof name, "libcublas.so.%d", CUBLAS_VER_MAJOR);
    void *loaded = dlopen(name, RTLD_NOW);
    if (!loaded) return INVALID("cuBLAS cannot be loaded: %s", dlerror());
    TRY(find_function(loaded, "cublasCreate_v2", &library->create));
    TRY(find_function(loaded, "cublasDestroy_v2", &library->destroy));
    TRY(find_function(loaded, "cublasGetStatusString", &library->status_text));
    return find_function(loaded, "cublasGemmStridedBatchedEx_64", &library->multiply);
}

static void close_handle(void *resource) {
    const cublas *library = resource;
    library->destroy(library->handle);
}

tenfold_status cublas_open(pool *owner, device *gpu) {
    cublas *library = NULL;
    TRY(POOL_NEW(owner, 1, &library));
    TRY(load(library));
    TRY(status_of(library, library->create(&library->handle)));
    gpu->state = library;
    return pool_defer(owner, close_handle, library);
}

static cublasOperation_t operation_of(transpose op) {
    return op == PLAIN ? CUBLAS_OP_N : op == TRANSPOSED ? CUBLAS_OP_T : CUBLAS_OP_C;
}

static cudaDataType data_type_of(tenfold_dtype type) {
    if (dtype_is_complex(type)) return dtype_is_single(type) ? CUDA_C_32F : CUDA_C_64F;
    return dtype_is_single(type) ? CUDA_R_32F : CUDA_R_64F;
}

/* cuBLAS sees the transposes, so the operands change places. A handle's default mode with these compute types never
 * rounds to TF32. */
tenfold_status cublas_multiply(const device *gpu, const gemm *product, batch many) {
    const cublas *library = gpu->state;
    matrix a = product->a;
    matrix b = product->b;
    matrix c = product->c;
    cudaDataType type = data_type_of(c.type);
    bool is_single = dtype_is_single(c.type);
    _Alignas(16) const float narrow[2][2] = {{1, 0}, {(float)product->beta, 0}};
    _Alignas(16) const double wide[2][2] = {{1, 0}, {product->beta, 0}};
    const void *alpha = is_single ? (const void *)narrow[0] : wide[0];
    const void *beta = is_single ? (const void *)narrow[1] : wide[1];
    return status_of(library,
                     library->multiply(library->handle, operation_of(product->b_op), operation_of(product->a_op),
                                       c.columns, c.rows, product->a_op == PLAIN ? a.columns : a.rows, alpha, b.data,
                                       type, b.stride, many.b_step, a.data, type, a.stride, many.a_step, beta, c.data,
                                       type, c.stride, many.c_step, many.count,
                                       is_single ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT));
}
