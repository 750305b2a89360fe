/* The cores of a Tucker or block-term model under weights. */
#pragma once

#include "solve/loss/shrinkage.h"

/* Improves them with the factors held, in a few passes. `slice_weights` has a column for each mode, with a number for
 * each row that is in proportion to the slice's mean weight. Collective. */
MUST_CHECK tenfold_status improve_cores(const fit *f, const shrinkage *by, const factor *slice_weights);
