/* Whether the data determine a model's values in the gaps. */
#pragma once

#include "solve/run.h"

/* Warns of slices that have no observed entry, and of a best fit whose values in the gaps the observed entries leave
 * open. Collective. */
MUST_CHECK tenfold_status warn_of_gaps(run *r);
