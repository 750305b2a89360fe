/* A real model beside a tensor under a loss, summed for each row of one factor: see kernels/rows.h. Nothing as large as
 * the tensor is stored. All is local, and adds this process's terms. */
#pragma once

#include "kernels/rows.h"
#include "model/model.h"

typedef struct row_request {
    loss loss;
    const model *model;
    int mode;
    bool measures, derives;
    bool fits_by_row; /* or else only their totals count */
    curvature_form form;
    /* The rows are those of A G, and the design is K: see unfolded_cores.h. The cores' gradient follows from that. */
    bool is_of_cores;
    /* If not 0, H comes from about so many columns of a dense unfolding, chosen by their leverage and their place
     * alone. It needs a CP model whose design has unit columns. */
    double sampled_columns;
} row_request;

enum { FIT_DEVIANCE, FIT_SQUARES, FIT_COLUMNS };

/* Those that were not asked for have no columns. */
typedef struct row_sums {
    factor fits;       /* Σ deviance and Σ (x − mean)² */
    factor slopes;     /* half the deviance's gradient */
    factor curvatures; /* H a, or H as in observed/grams.h */
} row_sums;

/* Of zeros. */
MUST_CHECK tenfold_status row_sums_create(pool *owner, const row_request *asked, row_sums *result);

/* A block under the whole tensor's indices, of any strides. With no data it is all zeros. A mask needs a dense block.
 * `weights` covers it, or is NULL. */
MUST_CHECK tenfold_status row_sums_add_block(const row_request *asked, const block *x, const mask_word *mask,
                                             const block *weights, const row_sums *sums);
/* `weights` has one for each entry, or is NULL. With `less_zeros`, it adds what each entry differs by from a zero,
 * to sums that have nothing yet. */
MUST_CHECK tenfold_status row_sums_add_list(const row_request *asked, const entry_list *x, const double *weights,
                                            bool less_zeros, const row_sums *sums);
/* The sums that either takes for each row beside `row_sums`, and for each thread. */
int64_t row_sums_workspace(int64_t width, curvature_form form);
