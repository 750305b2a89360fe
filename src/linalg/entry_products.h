/* Products of a list of entries with factors, on one process's threads. Each factor is wide, and has a row for each
 * index of the list's box. The factors' columns are grouped in terms, as in tensor/tree.h. */
#pragma once

#include "kernels/contract.h"
#include "kernels/entries.h"
#include "linalg/entry_list.h"

typedef struct term_factors {
    matrix of_mode[MAX_ORDER];
    int64_t terms;
    const int64_t *ranks; /* [term * order + mode]; NULL for one column each */
} term_factors;

/* Those of the unfolding in a mode of the contraction with all the other factors. */
int64_t contracted_columns(const term_factors *with, int order, int mode);

/* result += that unfolding. For CP it is the MTTKRP. */
MUST_CHECK tenfold_status entries_contract(const engine *cpu, const entry_list *list, const term_factors *with,
                                           int mode, matrix result);
/* The reverse: adds to each value that of `unfolding` expanded by the other factors. */
MUST_CHECK tenfold_status entries_expand(const engine *cpu, const entry_list *list, const term_factors *with, int mode,
                                         matrix unfolding);
/* Adds the Gram matrix of each slice, as model/observed/grams.h has them, whatever the values. */
MUST_CHECK tenfold_status entries_add_grams(const engine *cpu, const entry_list *list, const term_factors *with,
                                            int mode, matrix sums);

typedef struct custom_loop {
    entry_loop *add;
    const void *context;
    int64_t workspace; /* numbers, for each thread */
} custom_loop;

/* Shares any loop that adds to the rows of `result` among the threads. */
MUST_CHECK tenfold_status entries_add_by(const engine *cpu, const entry_list *list, custom_loop loop,
                                         const matrix *factors, int mode, matrix result);

/* Of entries_contract, for a result with so many columns. */
double entries_contraction_flops(tenfold_dtype type, int order, double entries, double columns, bool has_cores);
