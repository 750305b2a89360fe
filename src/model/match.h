/* How alike the terms of two models are. All is collective, and needs models with no large core. The first two
 * need them on the same layout, with columns of moderate norm. */
#pragma once

#include "model/model.h"

/* products[r, s] = ⟨term r of a, term s of b⟩, from the factors' cross products alone. */
MUST_CHECK tenfold_status model_term_products(pool *owner, const model *a, const model *b, matrix *products);

/* Pairs the terms so that the mean of their absolute cosines, the `score`, is highest. Term r of `a` gets term
 * permutation[r] of `b`, or -1 if `b` has too few. The mean is over the pairs. `permutation` may be NULL. */
MUST_CHECK tenfold_status model_match(const model *a, const model *b, double *score, int64_t *permutation);
/* The same for models of any types, magnitudes and layouts. The selection, which may be NULL, takes `b` to the modes
 * and indices of `a`. Without the modes of `a` whose bits are set, two terms' cosine is that of their Gram matrices
 * over the other modes, under the square root. */
MUST_CHECK tenfold_status model_match_apart(const model *a, const model *b, const selection *of_b, unsigned skipped,
                                            double *score, int64_t *permutation);
