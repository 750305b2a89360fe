/* Where a tensor's spectra fall slowly, the search's core lacks some of every component, and sweeps from its best fit
 * crawl. The factors' spans settle in a few sweeps, and what is slow is the mixing of the columns within them. So the
 * tensor is compressed again, onto those spans, and Gauss-Newton does the mixing on that core. */
#pragma once

#include "solve/driver/run.h"

/* Whether the core is much smaller than the tensor, and the search does not end on the tensor itself. Local. */
bool recompression_pays(const plan *job, int64_t rank);
/* Whether a checkpoint holds some rounds, so that the model needs no start. Local. */
bool recompression_has_begun(const section *on);
/* Improves an unconstrained model of a complete tensor by such rounds, for as long as they gain much. Collective. */
MUST_CHECK tenfold_status cp_recompress(run *r, const section *on, const model *m);
