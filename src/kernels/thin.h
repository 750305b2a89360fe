/* Arithmetic on real matrices in double precision that have few columns, as factors do. BLAS spends most of such a
 * product on copying, and takes a lock that the threads of a study wait for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_THIN_COLUMNS = 128, ROOTS_AT_ONCE = 8 };

/* In numbers, aligned to a cache line. */
static inline int64_t roots_workspace(int64_t side) {
    return ROOTS_AT_ONCE * 2 * side * side;
}

/* Its entry (i, j) is data[i * row_step + j * column_step]. */
typedef struct strided {
    const double *data;
    int64_t row_step, column_step;
} strided;

/* c = alpha a b + beta c */
typedef struct thin_product {
    int64_t rows, depth, columns;
    double alpha, beta;
    strided a, b;
    double *c;
    int64_t c_stride;
} thin_product;

typedef struct thin_loops {
    bool beats_blas; /* as it does with vectors of four or more */
    void (*multiply)(const thin_product *p);
    /* x[i, j] *= factors[j], and sums[j] += Σᵢ x[i, j] y[i, j] */
    void (*scale_columns)(int64_t rows, int64_t columns, double *x, int64_t stride, const double *factors);
    void (*add_column_products)(int64_t rows, int64_t columns, strided x, strided y, double *sums);
    /* Overwrites up to ROOTS_AT_ONCE symmetric squares, which follow each other, with their pseudo-inverse square
     * roots. `traces` receives those of their square roots. */
    void (*inverse_roots)(int count, int64_t side, double *squares, double *traces, double *workspace);
} thin_loops;

extern const thin_loops thin_float64_baseline, thin_float64_avx2, thin_float64_avx512;

struct kernel;
/* NULL stands for the processor's widest. */
const thin_loops *thin_loops_of(const struct kernel *kernel);
