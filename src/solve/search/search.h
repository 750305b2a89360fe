/* The search for a good start, for every kind of model.
 *
 * It makes attempts on the compressed tensor, where they cost little, with neither gaps nor constraints. If the tensor
 * is small it goes on with attempts on the tensor itself, under the true objective. Each stage ends when only noise is
 * left, when the best fit keeps coming back, or when its budget of counted work is spent. Each attempt is made by one
 * process, and parallel.h says by which. */
#pragma once

#include "solve/search/attempt.h"
#include "solve/search/compress.h"

/* Overwrites a model on the run's layout with the best that it finds, prepared. That is the run's provisional model
 * meanwhile. It keeps its progress in the section, pauses the run, and may return RUN_STOPPED. `leaves_signal`, unless
 * NULL, tells whether the best fit falls short of the target error, and leaves far more of the core than noise would.
 * Collective.
 */
MUST_CHECK tenfold_status search(run *r, const section *on, const route *way, const model *m, bool *leaves_signal);

/* The second stage alone, from a start that was found otherwise. It does nothing unless the tensor is small. */
MUST_CHECK tenfold_status search_from(run *r, const section *on, const route *way, const model *m);

/* Whether a tensor is small enough for the second stage, under a model whose widest factor has that many columns. */
bool search_is_small(tenfold_dtype type, int order, const int64_t *shape, int64_t width);
