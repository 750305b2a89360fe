/* The loops that missing entries add to a sweep, for each scalar type and instruction set. */
#pragma once

#include "kernels/contract.h"
#include "kernels/mask.h"
#include "kernels/padding.h"

enum { LEAST_PRODUCT_ROWS = 8, LEAST_PRODUCT_COLUMNS = 16 };

/* x ≈ slowᵀ fast, for dense matrices of one type. x has at least the rows and columns above. */
typedef struct product_model {
    int64_t rows, columns, depth;
    void *x;
    const void *slow, *fast; /* [depth][rows] and [depth][columns] */
    const mask_word *mask;   /* may be NULL */
    int64_t first_bit;
    bool fills;      /* or else x is only read */
    double momentum; /* if not 0, a gap is filled with x + momentum (x − the value), and the result means nothing */
} product_model;

/* Runs of the rows of a dense table in double precision, whose width is a multiple of WIDEST_VECTOR. */
typedef struct run_table {
    int64_t count;
    int64_t *edges; /* each run's start and end */
    int64_t width;
    void *table;
} run_table;

enum { CHOICE_WORDS = 16, MOST_CHOSEN_ROWS = CHOICE_WORDS * MASK_WORD_BITS };

/* Some rows of such a table, of which only the first columns count. */
typedef struct chosen_rows {
    const mask_word *bits; /* one for each row */
    int64_t words;
    int64_t columns, width;
    const void *table;
} chosen_rows;

typedef struct gap_loops {
    /* Overwrites the mask with the bits of the missing elements, and makes those elements 0. */
    void (*take_missing)(int64_t count, void *x, mask_word *mask);
    /* x = values wherever the bits from `first_bit` on are set. Returns Σ |x − values|² over the others, which
     * with a NULL mask are all. */
    double (*impute)(int64_t count, void *x, const void *values, const mask_word *mask, int64_t first_bit);
    /* The same for values that are computed on the way, so that the arithmetic hides the reading of x. */
    double (*impute_product)(const product_model *job);

    /* The rest is only for the double-precision types. */

    /* sums += row ∗ Σ (table[a run's end] − table[its start]) */
    void (*sum_runs)(const run_table *runs, const void *row, void *sums);
    /* table[a run's start] += a ∗ b, and table[its end] −= a ∗ b */
    void (*spread_runs)(const run_table *runs, const void *a, const void *b);
    /* square += Σ rowᴴ row, at least up to the diagonal. Its side is the table's width. */
    void (*add_gram)(const chosen_rows *rows, void *square);
} gap_loops;

extern const gap_loops gaps_float32_baseline, gaps_float64_baseline, gaps_complex64_baseline, gaps_complex128_baseline;
extern const gap_loops gaps_float32_avx2, gaps_float64_avx2, gaps_complex64_avx2, gaps_complex128_avx2;
extern const gap_loops gaps_float32_avx512, gaps_float64_avx512, gaps_complex64_avx512, gaps_complex128_avx512;

const gap_loops *kernel_gap_loops(const struct kernel *kernel, tenfold_dtype type);
