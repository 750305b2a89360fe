#include "gpu/cuda/cublas.h"

#include <cublas_v2.h>
#include <dlfcn.h>
#include <stdio.h>

#include "base/sizes.h"

typedef struct cublas {
    __typeof__(cublasCreate_v2) *create;
    __typeof__(cublasDestroy_v2) *destroy;
    __typeof__(cublasGetStatusString) *status_text;
    __typeof__(cublasGemmStridedBatchedEx_64) *multiply;
    __typeof__(cublasGemmBatchedEx_64) *multiply_at;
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
    TRY(find_function(loaded, "cublasGemmBatchedEx_64", &library->multiply_at));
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

/* cuBLAS sees the transposes, so the operands change places. Only the pedantic type of computation is sure not to round
 * to TF32, whatever the environment says. Without pointers, the products are those of `many`. */
static tenfold_status call_cublas(const cublas *library, const gemm *product, batch many, const void **pointers) {
    matrix a = product->a;
    matrix b = product->b;
    matrix c = product->c;
    cudaDataType type = data_type_of(c.type);
    bool is_single = dtype_is_single(c.type);
    _Alignas(16) const float narrow[2][2] = {{1, 0}, {(float)product->beta, 0}};
    _Alignas(16) const double wide[2][2] = {{1, 0}, {product->beta, 0}};
    const void *alpha = is_single ? (const void *)narrow[0] : wide[0];
    const void *beta = is_single ? (const void *)narrow[1] : wide[1];
    cublasComputeType_t compute = is_single ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_64F;
    cublasOperation_t ops[] = {operation_of(product->b_op), operation_of(product->a_op)};
    int64_t depth = product->a_op == PLAIN ? a.columns : a.rows;
    if (pointers)
        return status_of(library, library->multiply_at(library->handle, ops[0], ops[1], c.columns, c.rows, depth, alpha,
                                                       pointers + many.count, type, b.stride, pointers, type, a.stride,
                                                       beta, (void *const *)(pointers + 2 * many.count), type, c.stride,
                                                       many.count, compute, CUBLAS_GEMM_DEFAULT));
    return status_of(library,
                     library->multiply(library->handle, ops[0], ops[1], c.columns, c.rows, depth, alpha, b.data, type,
                                       b.stride, many.steps[1], a.data, type, a.stride, many.steps[0], beta, c.data,
                                       type, c.stride, many.steps[2], many.count, compute, CUBLAS_GEMM_DEFAULT));
}

static int64_t span_of(matrix a) {
    return a.rows * a.stride;
}

/* A strided batch has one level, and may have no stride of 0. Any other goes by pointers. */
tenfold_status cublas_multiply(device *gpu, const gemm *product, const batches *all) {
    enum { MOST_AT_ONCE = DEVICE_TILE_BYTES / (3 * sizeof(void *)) };
    SCOPED_POOL(scratch);
    int64_t count = 1;
    batch many = {1, {span_of(product->a), span_of(product->b), span_of(product->c)}};
    batch_places places = {{product->a.data, product->b.data, product->c.data}, dtype_bytes(product->c.type), 0, *all};
    const void **pointers = NULL;
    for (const batch *level = all->levels; level < all->levels + BATCH_LEVELS; count *= level++->count)
        if (level->count > 1) many = *level;
    if (many.count == count && many.steps[0] > 0) return call_cublas(gpu->state, product, many, NULL);
    TRY(allocate_on(gpu, &scratch, 3 * min64(count, MOST_AT_ONCE), sizeof *pointers, (void *)&pointers));
    for (; places.first < count; places.first += MOST_AT_ONCE) {
        many.count = min64(MOST_AT_ONCE, count - places.first);
        TRY(DEVICE_LOOP(gpu, point_at, many.count, places, pointers));
        TRY(call_cublas(gpu->state, product, many, pointers));
    }
    return TENFOLD_OK;
}
