/* Whether the data determine a model's values in the gaps. The tests go by counts and norms, so they are the same in
 * every storage. */
#pragma once

#include "solve/driver/fit.h"

/* For a fit that was pulled toward the slices' means. Local, and the same on every process. */
bool fit_leaves_gaps_open(const fit *f);
/* For a fit under a regularised centre: whether it is far from that in the gaps all the same. Local. */
bool fit_strays_from_centre(const fit *f);

/* Warns of what no shrinking can know, and of a best fit that is wild for want of it. Collective. */
MUST_CHECK tenfold_status warn_of_gaps(run *r);
