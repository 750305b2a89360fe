/* The small matrix product that the loops of rows.h are made of. Its operands are in the cache. */
#pragma once

#include "kernels/double/lanes.h"
#include "kernels/rows.h"

enum { PRODUCT_ROWS = REGISTERS / 4, PRODUCT_VECTORS = 3, PACE_BITS = 10 };

/* Cache lines to be fetched during some products, so that memory works while the arithmetic does. */
typedef struct fetch_list {
    uintptr_t base;
    const int64_t *offsets; /* in bytes */
    int64_t place, pace;    /* in the list, and what a step of the depth adds to that, times 2^PACE_BITS */
} fetch_list;

/* c = a b, or c += a b */
typedef struct small_product {
    int64_t rows, depth, width; /* up to PANEL_ROWS rows, and whole vectors */
    const double *a, *b;
    double *c;
    int64_t a_stride, b_stride, c_stride;
    bool adds;
    bool is_by_columns; /* a is [depth][PANEL_ROWS], and has all those rows */
} small_product;

INLINE void multiply_tile(const small_product *p, int64_t first_row, int64_t column, int vectors, fetch_list *ahead) {
    vector sums[PRODUCT_ROWS][PRODUCT_VECTORS] = {0};
    const double *a[PRODUCT_ROWS];
    const double *b = p->b + column;
    int64_t place = ahead ? ahead->place : 0;
    UNROLLED for (int i = 0; i < PRODUCT_ROWS; i++) a[i] =
        p->a + (p->is_by_columns ? first_row + i : min64(first_row + i, p->rows - 1) * p->a_stride);
    for (int64_t d = 0; d < p->depth; d++, b += p->b_stride) {
        vector row[PRODUCT_VECTORS];
        UNROLLED for (int v = 0; v < vectors; v++) row[v] = in_register(load(b + v * LANES));
        UNROLLED for (int i = 0; i < PRODUCT_ROWS; i++) {
            UNROLLED for (int v = 0; v < vectors; v++) sums[i][v] =
                add_product(sums[i][v], splat(a[i][p->is_by_columns ? d * PANEL_ROWS : d]), row[v]);
        }
        if (!ahead) continue;
        __builtin_prefetch((const void *)(ahead->base + (uintptr_t)ahead->offsets[place >> PACE_BITS]), 0, 2);
        place += ahead->pace;
    }
    if (ahead) ahead->place = place;
    UNROLLED for (int i = 0; i < PRODUCT_ROWS; i++) {
        double *c = p->c + (first_row + i) * p->c_stride + column;
        if (first_row + i >= p->rows) continue;
        UNROLLED for (int v = 0; v < vectors; v++)
            store(c + v * LANES, p->adds ? load(c + v * LANES) + sums[i][v] : sums[i][v]);
    }
}

/* `ahead` may be NULL. */
INLINE void multiply_small(small_product p, fetch_list *ahead) {
    for (int64_t row = 0; row < p.rows; row += PRODUCT_ROWS) {
        int64_t column = 0;
        for (; column + PRODUCT_VECTORS * LANES <= p.width; column += PRODUCT_VECTORS * LANES)
            multiply_tile(&p, row, column, PRODUCT_VECTORS, ahead);
        if (p.width - column == 2 * LANES) multiply_tile(&p, row, column, 2, ahead);
        if (p.width - column == LANES) multiply_tile(&p, row, column, 1, ahead);
    }
}

/* The steps of the depth that it makes for PANEL_ROWS rows. */
INLINE int64_t small_product_steps(int64_t depth, int64_t width) {
    return PANEL_ROWS / PRODUCT_ROWS * ceil_div(width, PRODUCT_VECTORS * LANES) * depth;
}
