/* The two ways to the sums of grams.h. Both are local. */
#pragma once

#include "model/observed/grams.h"

/* pairs[mode] gets the sums. The others have the products of pairs of columns, for the slab's rows of each factor. */
MUST_CHECK tenfold_status grams_by_runs(const slab *part, int mode, const matrix *pairs);

/* From the slab's rows of each factor, by visiting the observed entries, or else by taking away the gaps. */
MUST_CHECK tenfold_status grams_by_entries(const slab *part, int mode, const matrix *rows, bool visits_gaps,
                                           matrix sums);
