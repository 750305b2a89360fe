/* The matrices P for which some Q has P Tₖ = Tₖ Q in every slice. Each term's span is invariant under them. */
#pragma once

#include "solve/btd/slices.h"

/* Finds the `count` that come nearest, with no matrix of the problem. `by_columns` are the slices with their columns
 * whitened, and `by_rows` with their rows whitened, by W. Each row of `result` is a P W⁻¹, in C order.
 * Local. */
MUST_CHECK tenfold_status find_commutant(pool *owner, team *solo, const slices *by_rows, const slices *by_columns,
                                         int64_t count, random_key key, matrix *result);
