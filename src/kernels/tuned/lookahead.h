/* Prefetches the next block of x in the order of its addresses, at an even pace, while the arithmetic goes through
 * the present block in the order that suits the registers. */
#pragma once

#include "kernels/contract_piece.h"
#include "kernels/tuned/vector.h"

/* How far along a row of the output to prefetch. */
enum { OUTPUT_AHEAD_BYTES = 2 * CACHE_LINE };

/* Addresses are integers because they may pass the end of x, which is harmless in a prefetch. */
typedef struct lookahead {
    uintptr_t next, run_end;
    uintptr_t pace; /* bytes a step */
    uintptr_t run_bytes, stride_bytes;
    int64_t runs_left;
    uintptr_t strand_bytes; /* from one strand to the next; all else describes the first */
} lookahead;

/* Covers `runs` runs of `length` elements, `stride` apart, in `steps` steps. */
INLINE lookahead lookahead_over(const scalar *start, int64_t runs, int64_t length, int64_t stride, int64_t steps) {
    if (length == stride) {
        length *= runs;
        runs = 1;
    }
    bool shares_runs = runs >= STRANDS;
    if (shares_runs)
        runs = ceil_div(runs, STRANDS);
    else
        length = ceil_div(length, STRANDS);
    int64_t run_bytes = length * SCALAR_BYTES + (CACHE_LINE - SCALAR_BYTES);
    return (lookahead){
        .next = (uintptr_t)start,
        .run_end = (uintptr_t)start + (uintptr_t)run_bytes,
        .pace = (uintptr_t)ceil_div(run_bytes, max64(1, steps / runs)),
        .run_bytes = (uintptr_t)run_bytes,
        .stride_bytes = (uintptr_t)(stride * SCALAR_BYTES),
        .runs_left = runs - 1,
        .strand_bytes = (uintptr_t)((shares_runs ? runs * stride : length) * SCALAR_BYTES),
    };
}

/* By how many runs to lead the arithmetic, which takes them `group` at a time in tiles of `tile`. Strands bring a
 * group's runs out of order, so they must be done before it begins. */
INLINE int64_t lookahead_lead(int64_t length, int64_t tile, int64_t group) {
    return max64(STRANDS > 1 ? group : tile, AHEAD_BYTES / (length * SCALAR_BYTES));
}

INLINE lookahead lookahead_idle(const void *cached) {
    return (lookahead){.next = (uintptr_t)cached, .run_end = UINTPTR_MAX};
}

INLINE void prefetch(uintptr_t address) {
    __builtin_prefetch((const void *)address, 0, 2);
}

/* Into the first-level cache too. */
INLINE void prefetch_near(uintptr_t address) {
    __builtin_prefetch((const void *)address, 0, 3);
}

/* The rows of a large output are too many for the processor's own prefetcher, and a store that misses holds up the
 * arithmetic. A tile writes `bytes` of each row, and the next tile the bytes after those. */
INLINE void prefetch_output(const scalar *out, int rows, int64_t stride, int bytes) {
    UNROLLED for (int i = 0; i < rows; i++) {
        UNROLLED for (int offset = 0; offset < bytes; offset += CACHE_LINE)
            prefetch((uintptr_t)out + (uintptr_t)(i * stride * SCALAR_BYTES + offset + OUTPUT_AHEAD_BYTES));
    }
}

INLINE void prefetch_strands(const lookahead *ahead, uintptr_t address) {
    UNROLLED for (uintptr_t strand = 0; strand < STRANDS; strand++) prefetch(address + strand * ahead->strand_bytes);
}

INLINE void lookahead_next_run(lookahead *ahead) {
    ahead->run_end += ahead->stride_bytes;
    ahead->next = ahead->run_end - ahead->run_bytes;
    if (ahead->runs_left-- > 0) return;
    ahead->pace = 0;
    ahead->strand_bytes = 0;
    ahead->next = (uintptr_t)ahead;
    ahead->run_end = UINTPTR_MAX;
}

/* `next` stands in for ahead->next during the caller's loop, which can spare it only one register. `step_bytes` is the
 * most that one step of that loop reads from x. */
INLINE uintptr_t lookahead_step(lookahead *ahead, uintptr_t next, int step_bytes) {
    prefetch_strands(ahead, next);
    UNROLLED for (int offset = CACHE_LINE; offset < step_bytes / STRANDS; offset += CACHE_LINE) {
        if (__builtin_expect_with_probability(ahead->pace <= (uintptr_t)offset, 1, 0.8)) break;
        prefetch_strands(ahead, next + (uintptr_t)offset);
    }
    next += ahead->pace;
    if (__builtin_expect(next < ahead->run_end, 1)) return next;
    lookahead_next_run(ahead);
    return ahead->next;
}
