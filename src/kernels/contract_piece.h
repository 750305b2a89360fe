/* The part of a contraction that one thread hands to a kernel. */
#pragma once

#include "base/scalar.h"
#include "base/sizes.h"

enum {
    CACHE_LINE = 64,
    KERNEL_WORKSPACE_BYTES = 512 << 10,
    KERNEL_MAX_WIDTH = 512, /* so that a useful depth of the thin matrix fits the workspace */
};

/* No size is 0. Strides count elements, and those not named are 1. */
typedef struct piece {
    tenfold_dtype type;
    int64_t left, depth, right, width;
    const void *x;
    int64_t x_left_stride, x_depth_stride;
    const void *thin;
    int64_t thin_stride;
    void *out;
    int64_t out_left_stride, out_width_stride;
    bool streams;              /* the output would leave the cache before it is read, so it may as well bypass it */
    bool has_few_fill_buffers; /* as its kernel has */
} piece;

/* Overwrites the piece's output. The workspace is aligned to a cache line. */
typedef void piece_function(const piece *part, void *workspace);

/* The entries of tuned/block_sizes.h that go by the kernel that is chosen at run time. */
typedef struct kernel_sizes {
    int64_t cache_bytes, panel_width;
    struct {
        int64_t contiguous, strided, aliasing;
    } blas_width;
} kernel_sizes;

extern const kernel_sizes sizes_float64_baseline, sizes_float64_avx2, sizes_float64_avx512;

struct kernel {
    const char *name;
    bool (*runs_here)(void);
    /* Tuned for Intel's cores, where a prefetch holds one of the first-level cache's few fill buffers until memory
     * answers, so that the arithmetic must hardly miss that cache. */
    bool has_few_fill_buffers;
    const kernel_sizes *sizes;
    piece_function *contract[DTYPE_COUNT];
    const struct gap_loops *gaps[DTYPE_COUNT];
    const struct entry_loops *entries[DTYPE_COUNT];
    const struct element_loops *elements[DTYPE_COUNT];
    const struct row_loops *rows;
    const struct thin_loops *thin;
};

piece_function contract_float32_baseline, contract_float64_baseline, contract_complex64_baseline,
    contract_complex128_baseline;
piece_function contract_float32_avx2, contract_float64_avx2, contract_complex64_avx2, contract_complex128_avx2;
piece_function contract_float32_avx512, contract_float64_avx512, contract_complex64_avx512, contract_complex128_avx512;

/* Each of these keeps at most `count` indices of one axis, from `start`. */
piece piece_cut_left(piece part, int64_t start, int64_t count);
piece piece_cut_depth(piece part, int64_t start, int64_t count);
piece piece_cut_right(piece part, int64_t start, int64_t count);
piece piece_cut_width(piece part, int64_t start, int64_t count);

/* The same sums, written to a dense [width][left][right] buffer. */
piece piece_redirect(piece part, void *buffer);

/* Whether every row of the output, along `right`, is made of whole cache lines. */
bool piece_fills_lines(const piece *part);

/* Whether the stride of the depth maps all its rows to the same few sets of the caches. */
bool piece_aliases(const piece *part);

static inline int64_t piece_outputs(const piece *part) {
    return part->width * part->left * part->right;
}

/* The size of the fewest nearly equal chunks, none above `limit`, that cover `length`. */
static inline int64_t even_chunk(int64_t length, int64_t limit) {
    return length <= limit ? length : ceil_div(length, ceil_div(length, limit));
}
