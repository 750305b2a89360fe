/* A model's weights or cores as one matrix G, such that its unfolding in a mode is A G Kᵀ. A is that mode's factor, and
 * K has each term's Kronecker product of the other factors, side by side, as in linalg/entry_products.h. All is local,
 * and for cores that the process holds whole. */
#pragma once

#include "model/model.h"

MUST_CHECK tenfold_status model_unfold_cores(pool *owner, const model *m, int mode, matrix *result);
/* A term's block of a matrix like G. All else of G is zero. */
matrix unfolded_term(const model *m, int mode, int64_t term, matrix unfolded);
/* The same numbers in the shape of that term's core. */
block unfolded_core(const model *m, int mode, int64_t term, matrix unfolded);
