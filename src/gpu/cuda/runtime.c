/* The CUDA runtime behind gpu/device.h. All work is on the default stream, and so in order. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/cuda/cublas.h"

extern const device_loops cuda_loops;

static tenfold_status status_of(int code) {
    if (code == cudaSuccess) return TENFOLD_OK;
    if (code == cudaErrorMemoryAllocation) return OUT_OF_MEMORY(" on the GPU");
    if (code == cudaErrorNoKernelImageForDevice)
        return INVALID("this build has no kernels for the GPU; see CUDA_ARCH in the manual's page on GPUs");
    return FAILED("the GPU failed: %s", cudaGetErrorString((cudaError_t)code));
}

static int allocate(int64_t bytes, void **result) {
    void *memory = NULL;
    cudaError_t code = cudaMalloc(&memory, (size_t)bytes);
    *result = code == cudaSuccess ? memory : NULL;
    return (int)code;
}

/* A fault that shows here lasts, so the next call reports it. */
static void release(void *memory) {
    cudaFree(memory);
}

static int free_bytes(double *result) {
    size_t free = 0;
    size_t total = 0;
    cudaError_t code = cudaMemGetInfo(&free, &total);
    *result = (double)free;
    return (int)code;
}

static int clear(void *memory, int64_t bytes) {
    return bytes > 0 ? (int)cudaMemset(memory, 0, (size_t)bytes) : 0;
}

static int upload(void *to, const void *pinned, int64_t bytes) {
    return (int)cudaMemcpy(to, pinned, (size_t)bytes, cudaMemcpyHostToDevice);
}

static int download(void *pinned, const void *from, int64_t bytes) {
    return (int)cudaMemcpy(pinned, from, (size_t)bytes, cudaMemcpyDeviceToHost);
}

static int wait_for_work(void) {
    return (int)cudaDeviceSynchronize();
}

static const device_runtime cuda_runtime = {&cuda_loops, status_of, allocate, release,         free_bytes,
                                            clear,       upload,    download, cublas_multiply, wait_for_work};

static tenfold_status count_devices(int *count) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    int driver = 0;
    cudaError_t code = cudaGetDeviceCount(count);
    if (code == cudaSuccess && *count > 0) return TENFOLD_OK;
    if (code == cudaSuccess || code == cudaErrorNoDevice)
        return visible ? INVALID("this node has no GPU within CUDA_VISIBLE_DEVICES=\"%s\"", visible)
                       : INVALID("this node has no GPU");
    if (code == cudaErrorStubLibrary || (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0))
        return INVALID("this node has no NVIDIA driver");
    if (code == cudaErrorInsufficientDriver)
        return INVALID("the NVIDIA driver is for CUDA %d, and this build needs %d", driver / 1000,
                       CUDART_VERSION / 1000);
    return INVALID("no GPU can be used: %s", cudaGetErrorString(code));
}

static void restore_choice(void *earlier) {
    cudaSetDevice(*(const int *)earlier);
}

/* A caller of the library may have chosen another GPU for its own work. */
static tenfold_status choose_device(pool *owner, int index) {
    int *earlier = NULL;
    TRY(POOL_NEW(owner, 1, &earlier));
    TRY(status_of((int)cudaGetDevice(earlier)));
    cudaError_t code = cudaSetDevice(index);
    if (code == cudaErrorDevicesUnavailable)
        return INVALID("GPU %d is taken, or admits only one process and this job has more on it", index);
    TRY(status_of((int)code));
    return *earlier == index ? TENFOLD_OK : pool_defer(owner, restore_choice, earlier);
}

static void release_pinned(void *memory) {
    cudaFreeHost(memory);
}

tenfold_status device_connect(pool *owner, int place, device *gpu) {
    int count = 0;
    struct cudaDeviceProp properties;
    TRY(count_devices(&count));
    TRY(choose_device(owner, place % count));
    TRY(status_of((int)cudaGetDeviceProperties(&properties, place % count)));
    snprintf(gpu->name, sizeof gpu->name, "%s", properties.name);
    memcpy(gpu->identity, properties.uuid.bytes, sizeof gpu->identity);
    gpu->cached_tile_bytes = min64(DEVICE_TILE_BYTES, properties.l2CacheSize / 2);
    gpu->runtime = &cuda_runtime;
    TRY(status_of((int)cudaMallocHost(&gpu->pinned, PINNED_BYTES)));
    TRY(pool_defer(owner, release_pinned, gpu->pinned));
    return cublas_open(owner, gpu);
}
