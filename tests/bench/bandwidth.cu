/* Prints the bytes that the first GPU reads and writes in a second, in its fastest of some copies within its memory. */
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

static void require(cudaError_t code) {
    if (code == cudaSuccess) return;
    fprintf(stderr, "bandwidth: %s\n", cudaGetErrorString(code));
    exit(1);
}

int main() {
    const size_t bytes = size_t{1} << 30;
    char *memory = nullptr;
    cudaEvent_t start, end;
    double best = 0;
    require(cudaMalloc(&memory, 2 * bytes));
    require(cudaMemset(memory, 1, 2 * bytes));
    require(cudaEventCreate(&start));
    require(cudaEventCreate(&end));
    for (int repeat = 0; repeat < 20; repeat++) {
        float milliseconds = 0;
        require(cudaEventRecord(start));
        require(cudaMemcpy(memory + bytes, memory, bytes, cudaMemcpyDeviceToDevice));
        require(cudaEventRecord(end));
        require(cudaEventSynchronize(end));
        require(cudaEventElapsedTime(&milliseconds, start, end));
        best = fmax(best, 2e3 * bytes / milliseconds);
    }
    printf("%g\n", best);
}
