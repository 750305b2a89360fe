/* CP's normal equations over the observed entries alone, where each row of a factor has a Gram matrix of its own. */
#pragma once

#include "model/model.h"

/* For r ≤ s. The pairs of R columns number pair_index(0, R). */
static inline int64_t pair_index(int64_t r, int64_t s) {
    return s * (s + 1) / 2 + r;
}

/* Whether those matrices, which grow with the square of the rank, are affordable. No grid affects this. */
bool observed_grams_fit(int order, const int64_t *shape, int64_t rank);

/* Vᵢ[r, s] = Σ z_r conj(z_s) over the observed entries of slice i, where z is the entry's row of the Khatri-Rao product
 * of the other factors. Adds the terms of this process's part of a slab to `sums`, whose row i has Vᵢ[r, s] in column
 * pair_index(r, s). Local. */
MUST_CHECK tenfold_status observed_grams_add(const model *m, const slab *part, int mode, const factor *sums);
