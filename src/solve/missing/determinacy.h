/* Whether the data determine a model's values in the gaps. They do not if some change of the model lies almost wholly
 * in the gaps. Such a change is looked for in the factor's row of each mode's sparsest slice, and in each core. */
#pragma once

#include "solve/driver/run.h"

/* Warns of slices that have no observed entry, and of a best fit whose values in the gaps the observed entries leave
 * open. Collective. */
MUST_CHECK tenfold_status warn_of_gaps(run *r);
