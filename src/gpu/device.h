/* A GPU, as the other layers see it. Only src/gpu/cuda knows whose it is.
 *
 * A block says whether its entries are on a device. A matrix does not, so the functions here take the device beside it,
 * with NULL for the host. Everything is local, and for one thread. */
#pragma once

#include "gpu/loops.h"
#include "linalg/block.h"

enum {
    PINNED_BYTES = 8 << 20,       /* of the buffer through which everything crosses the bus */
    DEVICE_TILE_BYTES = 32 << 20, /* the most of a temporary, which is long beside a launch */
};
/* What a device holds at most beside the tensor and the solver's workspace: tiles, tallies and idle buffers. */
static const double DEVICE_RESERVE_BYTES = 8.0 * DEVICE_TILE_BYTES;

/* c = op(a) op(b) + beta c */
typedef struct gemm {
    matrix a;
    transpose a_op;
    matrix b;
    transpose b_op;
    double beta;
    matrix c;
} gemm;

typedef struct device device;

/* What a vendor's runtime provides. An int is a code as in loops.h. */
typedef struct device_runtime {
    const device_loops *loops;
    tenfold_status (*status_of)(int code);
    int (*allocate)(int64_t bytes, void **result);
    void (*release)(void *memory);
    int (*free_bytes)(double *result);
    int (*clear)(void *memory, int64_t bytes);
    /* Both are done when they return. */
    int (*upload)(void *to, const void *pinned, int64_t bytes);
    int (*download)(void *pinned, const void *from, int64_t bytes);
    /* No size is 0. */
    tenfold_status (*multiply)(device *gpu, const gemm *product, const batches *many);
    int (*wait)(void);
} device_runtime;

struct device {
    const device_runtime *runtime;
    void *state; /* the runtime's own */
    char name[256];
    char identity[16]; /* the same for processes that share it */
    void *pinned;
    int64_t cached_tile_bytes; /* of a temporary that is read back from the cache */

    pool *memory;
    struct device_buffer *buffers;
    device_tally *tallies; /* on the device; the first `tallies_used` may be other than zero */
    int64_t tallies_used;
};

/* The GPU for the process at that place on its node, until `owner` is released. Where there is none to be had, the
 * message says why, and the status is that of bad usage. */
MUST_CHECK tenfold_status device_open(pool *owner, int place, device **result);
/* For device_open: completes the first six fields. A build without CUDA has one that refuses. */
MUST_CHECK tenfold_status device_connect(pool *owner, int place, device *gpu);

/* Runs one of the device's loops, and gives its status. */
#define DEVICE_LOOP(gpu, loop, ...) (gpu)->runtime->status_of((gpu)->runtime->loops->loop(__VA_ARGS__))

static inline number_type number_type_of(tenfold_dtype type) {
    return (number_type){dtype_is_single(type), (int)dtype_parts(type)};
}

/* As pool_allocate, block_create and matrix_create. `owner` must be released before the device is. */
MUST_CHECK tenfold_status allocate_on(device *gpu, pool *owner, int64_t count, int64_t item_bytes, void *result);
MUST_CHECK tenfold_status block_create_on(device *gpu, pool *owner, tenfold_dtype type, memory_order storage,
                                          const box *place, block *result);
MUST_CHECK tenfold_status matrix_create_on(device *gpu, pool *owner, tenfold_dtype type, int64_t rows, int64_t columns,
                                           matrix *result);

/* The tallies for a loop over that many elements to add to. */
device_tally *device_tallies(device *gpu, int64_t count);
/* What the loops have tallied since the last call. */
MUST_CHECK tenfold_status device_take_tally(device *gpu, device_tally *result);
/* The loop `inspect` on a dense block, and its tally. */
MUST_CHECK tenfold_status device_inspect(const block *x, double scale, device_tally *result);
