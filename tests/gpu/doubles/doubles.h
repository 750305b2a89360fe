/* What the doubles of CUDA and cuBLAS share, and how a test steers them. A call that breaks a rule of NVIDIA's
 * documentation aborts the program. So does a touch of the device's memory from the host.
 *
 * A program's doubles read the variables GPU_DOUBLE_COUNT, _BYTES, _DRIVER, _FAIL_AT, _SKIP and _TF32 into the fields
 * of those names. At its end they write the counts to the file GPU_DOUBLE_REPORT, as JSON. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct double_state {
    int64_t count, bytes, driver; /* the GPUs, the memory of each, and the driver's version */
    int64_t fail_at;              /* the call that fails, with all after it, where each chain of callers counts once */
    const char *skip;             /* kernels whose signature holds this text do nothing, and say nothing */
    int64_t tf32;                 /* products in single precision keep only 11 bits of their operands */

    int64_t chains, products, uploaded, downloaded, allocated, most_allocated;
    bool has_failed;
} double_state;

extern double_state gpu_double;

/* Mends the GPU, and counts the chains of callers anew. */
void double_restart(int64_t fail_at);
bool double_fails(void);
bool double_skips(const char *signature);
/* Opens or closes the allocation that holds these bytes. */
void double_reach(const void *memory, size_t bytes, bool is_open);
__attribute__((noreturn)) void double_abort(const char *function, const char *rule);

#define DOUBLE_REQUIRE(rule) ((rule) ? (void)0 : double_abort(__func__, #rule))

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
