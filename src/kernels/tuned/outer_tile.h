/* A tile of sums of outer products, held in registers: rows of scalars times columns of vectors. */
#pragma once

#include "kernels/tuned/lookahead.h"

enum {
    TILE_ROWS = TILE_REAL_ROWS / PARTS,
    TILE_SUMS = TILE_REAL_ROWS * TILE_VECTORS, /* which tiles of other shapes share out differently */
    MOST_VECTORS = TILE_VECTORS + 1,
};

/* The real and imaginary parts of a row's scalars are summed apart, so the loop has no shuffles. */
typedef struct outer_tile {
    vector sums[TILE_SUMS][MOST_VECTORS];
} outer_tile;

/* Entry i of step d is at start + d * stride + offsets[i]. */
typedef struct operand {
    const scalar *start;
    int64_t stride;
    int64_t offsets[TILE_SUMS];
    bool is_paired; /* each entry is two neighbours, which take turns along the lanes */
    bool is_copied; /* its vectors go to `copy` as they are read */
    vector *copy;
} operand;

/* Each step has `columns` whole vectors, and the next step follows at once. */
INLINE operand packed_operand(int columns, const scalar *start) {
    operand packed = {.start = start, .stride = columns * SCALAR_LANES};
    UNROLLED for (int v = 0; v < columns; v++) packed.offsets[v] = v * SCALAR_LANES;
    return packed;
}

/* A width of up to one and a half vectors fills a tile better with two lanes for each of its columns. */
INLINE bool outer_tile_takes_pairs(const piece *part) {
    return VECTOR_BYTES == 64 && LANES == 8 && !IS_COMPLEX && part->has_few_fill_buffers && part->depth >= LANES &&
           part->width > LANES && 2 * part->width <= TILE_VECTORS * LANES;
}

INLINE void outer_tile_clear(outer_tile *tile, int rows, int columns) {
    UNROLLED for (int i = 0; i < rows * PARTS; i++) {
        UNROLLED for (int v = 0; v < columns; v++) tile->sums[i][v] = (vector){0};
    }
}

INLINE void outer_tile_step(outer_tile *tile, int rows, int columns, operand *scalars, operand *vectors) {
    vector column[MOST_VECTORS];
    UNROLLED for (int v = 0; v < columns; v++) column[v] = in_register(load(vectors->start + vectors->offsets[v]));
    UNROLLED for (int v = 0; v < columns * vectors->is_copied; v++) *vectors->copy++ = column[v];
    if (vectors->is_copied) prefetch_near((uintptr_t)vectors->start + CACHE_LINE); /* for the next copy */
    UNROLLED for (int i = 0; i < rows * PARTS; i++) {
        const real *entry = (const real *)(scalars->start + scalars->offsets[i / PARTS]) + i % PARTS;
        vector factor = scalars->is_paired ? load_pair(entry) : *entry - (vector){0};
        UNROLLED for (int v = 0; v < columns; v++) tile->sums[i][v] = add_product(tile->sums[i][v], factor, column[v]);
    }
    scalars->start = advance(scalars->start, scalars->stride);
    vectors->start = advance(vectors->start, vectors->stride);
}

/* Steps of the lookahead in one call of outer_tile_sum. */
INLINE int64_t outer_tile_steps(int64_t depth) {
    return depth / TILE_UNROLL;
}

/* `x_bytes` is what one index of the depth reads from x. */
INLINE void outer_tile_sum(outer_tile *tile, int rows, int columns, int64_t depth, operand *scalars, operand *vectors,
                           lookahead *ahead, int x_bytes) {
    outer_tile_clear(tile, rows, columns);
    uintptr_t next = ahead->next;
    for (int64_t steps = outer_tile_steps(depth); steps > 0; steps--) {
        UNROLLED for (int i = 0; i < TILE_UNROLL; i++) outer_tile_step(tile, rows, columns, scalars, vectors);
        next = lookahead_step(ahead, next, TILE_UNROLL * x_bytes);
    }
    ahead->next = next;
    for (int64_t rest = depth % TILE_UNROLL; rest > 0; rest--) outer_tile_step(tile, rows, columns, scalars, vectors);
}

INLINE vector outer_tile_result(const outer_tile *tile, int row, int column) {
    vector result = tile->sums[row * PARTS][column];
    return IS_COMPLEX ? result + times_i(tile->sums[row * PARTS + IS_COMPLEX][column]) : result;
}
