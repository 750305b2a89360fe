/* The loops over a sparse tensor's entries, for each scalar type and instruction set. Only the entries' values have
 * that type. The matrices and the arithmetic are in double precision. */
#pragma once

#include "base/sizes.h"
#include "kernels/contract.h"

/* The rows of a matrix that the entries pick by their indices in one mode. */
typedef struct picked_rows {
    const int32_t *index;
    void *data;
    int64_t width, stride;
} picked_rows;

/* Below, z is an entry's product of its rows of the other modes: column by column for CP (a row of the Khatri-Rao
 * product), or every column with every column (a row of the Kronecker product). */
typedef struct entry_job {
    int64_t count; /* of the whole list */
    void *values;
    int others;
    picked_rows other[MAX_ORDER], own;
    int32_t first_row, end_row; /* entries that pick other rows of `own` are passed over, by the loops that add to it */
    int ahead;                  /* by so many entries their rows are prefetched; 0 for not at all */
    void *workspace;            /* for own.width numbers, or as many as the loop has asked for */
    const void *context;        /* of a loop from elsewhere */
} entry_job;

typedef void entry_loop(const entry_job *job, int64_t first, int64_t end);

typedef struct entry_loops {
    entry_loop *add_khatri_rao, *add_kronecker; /* own row += value conj(z) */
    entry_loop *add_pairs;                      /* own row += z_r conj(z_s) for r ≤ s, by s and then r */
    entry_loop *dot_khatri_rao, *dot_kronecker; /* value += own row · z */
    /* As add_khatri_rao, where entries that follow each other mostly differ only in the last other mode, or in own. */
    entry_loop *add_from_fibres, *add_to_fibres;
} entry_loops;

extern const entry_loops entries_float32_baseline, entries_float64_baseline, entries_complex64_baseline,
    entries_complex128_baseline;
extern const entry_loops entries_float32_avx2, entries_float64_avx2, entries_complex64_avx2, entries_complex128_avx2;
extern const entry_loops entries_float32_avx512, entries_float64_avx512, entries_complex64_avx512,
    entries_complex128_avx512;

const entry_loops *kernel_entry_loops(const struct kernel *kernel, tenfold_dtype type);
