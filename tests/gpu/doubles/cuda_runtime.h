/* Runs a kernel on the CPU, one thread after the other. It suits kernels without barriers or shared memory. Only the
 * allocations that a launch's pointers lead into can be reached meanwhile. */
#pragma once

#include <utility>

#include "cuda_runtime_api.h"
#include "doubles.h"

#define __global__
#define __device__

struct dim3 {
    unsigned x;
    explicit dim3(unsigned count = 1) : x(count) {}
};

inline dim3 gridDim, blockDim, blockIdx, threadIdx;

template <typename T> void reach_argument(const T &, bool) {}

template <typename T> void reach_argument(T *pointer, bool is_open) {
    if (pointer) double_reach(pointer, 0, is_open);
}

/* From the last thread to the first, since a GPU promises no order. */
template <typename... Parameters>
void run_threads(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, Parameters... arguments) {
    gridDim = blocks;
    blockDim = threads;
    (reach_argument(arguments, true), ...);
    for (blockIdx.x = blocks.x; blockIdx.x-- > 0;)
        for (threadIdx.x = threads.x; threadIdx.x-- > 0;) kernel(arguments...);
    (reach_argument(arguments, false), ...);
}

template <typename... Parameters, size_t... Places>
void unpack_and_run(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, void **addresses,
                    std::index_sequence<Places...>) {
    run_threads(kernel, blocks, threads, *static_cast<Parameters *>(addresses[Places])...);
}

template <typename... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, void **addresses) {
    static_assert((sizeof(Parameters) + ...) <= 4096, "a kernel's parameters may take 4 kB");
    DOUBLE_REQUIRE(blocks.x >= 1 && blocks.x <= 0x7fffffffU && threads.x >= 1 && threads.x <= 1024);
    if (double_fails()) return cudaErrorLaunchFailure;
    if (!double_skips(__PRETTY_FUNCTION__))
        unpack_and_run(kernel, blocks, threads, addresses, std::index_sequence_for<Parameters...>{});
    return cudaSuccess;
}
