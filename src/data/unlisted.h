/* The zeros that a sparse tensor does not list, under a loss. */
#pragma once

#include "data/weights.h"
#include "model/row_sums.h"

/* Adds the sums of a zero in every place of this process's block, listed or not. Where the loss is linear at zero that
 * takes the factors' column sums, and otherwise a pass tile by tile. Local. */
MUST_CHECK tenfold_status zeros_add_all(const row_request *asked, const weighting *weights, const row_sums *sums);

/* Some of the unlisted places. Their weighted sums are unbiased estimates of those over all. */
typedef struct zero_sample {
    entry_list places;
    double *weights;
} zero_sample;

/* Draws about so many, most densely where the slices have many entries. No grid affects the result. Collective. */
MUST_CHECK tenfold_status zeros_draw(pool *owner, const sparse_tensor *x, const weighting *weights, double count,
                                     random_key key, zero_sample *result);
