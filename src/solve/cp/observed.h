/* CP's normal equations over the observed entries alone, where each row of a factor has a Gram matrix of its own. */
#pragma once

#include "model/model.h"
#include "tensor/dataset.h"

/* Whether those matrices, whose cost grows with the square of the rank, are cheaper than filling the gaps. No grid
 * affects this. Collective. */
MUST_CHECK tenfold_status observed_grams_pay(const dataset *data, int64_t rank, bool *pay);

/* Vᵢ[r, s] = Σ z_r conj(z_s) over the observed entries of slice i, where z is the entry's row of the Khatri-Rao product
 * of the other factors. The result is packed as solve/constrained_solve.h says. Collective. */
MUST_CHECK tenfold_status observed_grams(pool *owner, const dataset *data, const model *m, int mode, factor *result);
