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

/* The rest is collective. A view of a model whose large core, if it has one, is whole on each process. */
MUST_CHECK tenfold_status model_with_whole_cores(pool *owner, const model *m, model *result);

/* G Kᵀ conj(K) Gᴴ, the matrix of the mode's normal equations, from the factors' cross products. */
MUST_CHECK tenfold_status model_design_gram(pool *owner, const model *m, int mode, matrix unfolded, matrix *result);
