#include <execinfo.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cuda_runtime_api.h"
#include "doubles.h"

enum { MOST_ALLOCATIONS = 4096, CHAIN_SLOTS = 1 << 16, MOST_FRAMES = 48, SMALL_CACHE_BYTES = 64 << 10 };

double_state gpu_double;

/* A device's allocation has a page that is never open on either side. */
static struct allocation {
    char *memory;
    size_t bytes;
    bool is_pinned;
} allocations[MOST_ALLOCATIONS];
static int allocation_count, chosen, used;
static uint64_t chains[CHAIN_SLOTS];

void double_abort(const char *function, const char *rule) {
    fprintf(stderr, "%s needs %s\n", function, rule);
    __sanitizer_print_stack_trace();
    abort();
}

static int64_t setting(const char *variable, int64_t usual) {
    const char *text = getenv(variable);
    return text ? strtoll(text, NULL, 10) : usual;
}

__attribute__((constructor)) static void read_settings(void) {
    gpu_double = (double_state){.count = setting("GPU_DOUBLE_COUNT", 1),
                                .bytes = setting("GPU_DOUBLE_BYTES", 1L << 33),
                                .driver = setting("GPU_DOUBLE_DRIVER", CUDART_VERSION),
                                .fail_at = setting("GPU_DOUBLE_FAIL_AT", 0),
                                .skip = getenv("GPU_DOUBLE_SKIP"),
                                .tf32 = setting("GPU_DOUBLE_TF32", 0)};
}

__attribute__((destructor)) static void write_report(void) {
    const char *path = getenv("GPU_DOUBLE_REPORT");
    FILE *file = path ? fopen(path, "w") : NULL;
    DOUBLE_REQUIRE(allocation_count == 0);
    if (!file) return;
    fprintf(file,
            "{\"device\": %d, \"uploaded\": %ld, \"downloaded\": %ld, \"most_allocated\": %ld, \"products\": %ld}\n",
            used, gpu_double.uploaded, gpu_double.downloaded, gpu_double.most_allocated, gpu_double.products);
    fclose(file);
}

void double_restart(int64_t fail_at) {
    memset(chains, 0, sizeof chains);
    gpu_double.chains = 0;
    gpu_double.has_failed = false;
    gpu_double.fail_at = fail_at;
}

static bool is_new_chain(void) {
    void *frames[MOST_FRAMES];
    uint64_t hash = 1;
    int depth = backtrace(frames, MOST_FRAMES);
    for (int i = 0; i < depth; i++) hash = (hash ^ hash >> 31U ^ (uintptr_t)frames[i]) * 0x9e3779b97f4a7c15U;
    uint64_t slot = hash >> 48U;
    while (chains[slot] && chains[slot] != hash) slot = (slot + 1) % CHAIN_SLOTS;
    bool is_new = !chains[slot];
    chains[slot] = hash;
    return is_new;
}

/* As on a GPU, a fault lasts. */
bool double_fails(void) {
    if (gpu_double.fail_at > 0 && !gpu_double.has_failed && is_new_chain())
        gpu_double.has_failed = ++gpu_double.chains == gpu_double.fail_at;
    return gpu_double.has_failed;
}

bool double_skips(const char *signature) {
    return gpu_double.skip && strstr(signature, gpu_double.skip);
}

static struct allocation *holder_of(const void *memory, size_t bytes, bool is_pinned) {
    for (struct allocation *a = allocations; a < allocations + allocation_count; a++)
        if (a->is_pinned == is_pinned && (const char *)memory >= a->memory &&
            (const char *)memory + bytes <= a->memory + a->bytes)
            return a;
    double_abort("the GPU", is_pinned ? "bytes within a pinned buffer" : "bytes within one of its own allocations");
}

static size_t whole_pages(size_t bytes) {
    size_t page = (size_t)getpagesize();
    return (bytes + page - 1) / page * page;
}

void double_reach(const void *memory, size_t bytes, bool is_open) {
    const struct allocation *a = holder_of(memory, bytes, false);
    DOUBLE_REQUIRE(mprotect(a->memory, whole_pages(a->bytes), is_open ? PROT_READ | PROT_WRITE : PROT_NONE) == 0);
}

const char *cudaGetErrorString(cudaError_t code) {
    return code == cudaErrorLaunchFailure ? "unspecified launch failure" : "another error";
}

static cudaError_t outcome(void) {
    return double_fails() ? cudaErrorLaunchFailure : cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = (int)gpu_double.driver;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    if (gpu_double.driver < CUDART_VERSION) return cudaErrorInsufficientDriver;
    *count = (int)gpu_double.count;
    return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDevice(int *index) {
    *index = chosen;
    return outcome();
}

cudaError_t cudaSetDevice(int index) {
    DOUBLE_REQUIRE(index >= 0 && index < gpu_double.count);
    chosen = index;
    return outcome();
}

/* The cache is small, so that small tensors have many tiles. */
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int index) {
    DOUBLE_REQUIRE(index >= 0 && index < gpu_double.count);
    *properties = (struct cudaDeviceProp){"test double", {{(char)(1 + index)}}, SMALL_CACHE_BYTES};
    return outcome();
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    *total = (size_t)gpu_double.bytes;
    *free = (size_t)(gpu_double.bytes - gpu_double.allocated);
    return outcome();
}

static void remember(void *memory, size_t bytes, bool is_pinned) {
    DOUBLE_REQUIRE(memory && memory != MAP_FAILED && allocation_count < MOST_ALLOCATIONS);
    allocations[allocation_count++] = (struct allocation){memory, bytes, is_pinned};
}

static size_t forget(const void *memory, bool is_pinned) {
    struct allocation *a = holder_of(memory, 1, is_pinned);
    size_t bytes = a->bytes;
    DOUBLE_REQUIRE(a->memory == memory);
    *a = allocations[--allocation_count];
    return bytes;
}

/* It starts full of NaN, so that no result can rest on what it held. */
cudaError_t cudaMalloc(void **memory, size_t bytes) {
    size_t page = whole_pages(1);
    if (double_fails()) return cudaErrorLaunchFailure;
    if (bytes > (size_t)(gpu_double.bytes - gpu_double.allocated)) return cudaErrorMemoryAllocation;
    char *start = mmap(NULL, whole_pages(bytes) + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    DOUBLE_REQUIRE(bytes > 0 && start != MAP_FAILED);
    *memory = start + page;
    used = chosen;
    remember(*memory, bytes, false);
    double_reach(*memory, bytes, true);
    memset(*memory, 0xff, bytes);
    ASAN_POISON_MEMORY_REGION(start + page + bytes, whole_pages(bytes) - bytes);
    double_reach(*memory, bytes, false);
    gpu_double.allocated += (int64_t)bytes;
    if (gpu_double.allocated > gpu_double.most_allocated) gpu_double.most_allocated = gpu_double.allocated;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    size_t bytes = forget(memory, false);
    ASAN_UNPOISON_MEMORY_REGION(memory, whole_pages(bytes));
    munmap((char *)memory - whole_pages(1), whole_pages(bytes) + 2 * whole_pages(1));
    gpu_double.allocated -= (int64_t)bytes;
    return outcome();
}

cudaError_t cudaMallocHost(void **memory, size_t bytes) {
    if (double_fails()) return cudaErrorLaunchFailure;
    *memory = malloc(bytes);
    remember(*memory, bytes, true);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *memory) {
    forget(memory, true);
    free(memory);
    return outcome();
}

cudaError_t cudaMemset(void *memory, int value, size_t bytes) {
    if (double_fails()) return cudaErrorLaunchFailure;
    double_reach(memory, bytes, true);
    memset(memory, value, bytes);
    double_reach(memory, bytes, false);
    return cudaSuccess;
}

/* CUDA would take any memory of the host's, but only pinned memory crosses at the bus's speed. */
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    bool is_upload = kind == cudaMemcpyHostToDevice;
    DOUBLE_REQUIRE(is_upload || kind == cudaMemcpyDeviceToHost);
    if (double_fails()) return cudaErrorLaunchFailure;
    holder_of(is_upload ? from : to, bytes, true);
    double_reach(is_upload ? to : from, bytes, true);
    memcpy(to, from, bytes);
    double_reach(is_upload ? to : from, bytes, false);
    *(is_upload ? &gpu_double.uploaded : &gpu_double.downloaded) += (int64_t)bytes;
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void) {
    return outcome();
}
