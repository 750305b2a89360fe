/* Error bars for a CP model's loadings, from fits to resamples of one mode (Efron, 1979; Kiers, 2004). */
#pragma once

#include "study/study.h"

/* Refuses a mode that cannot be resampled. Local. */
MUST_CHECK tenfold_status bootstrap_check(const plan *job);
/* Gives the run the intervals of its best fit. Collective. */
MUST_CHECK tenfold_status bootstrap(run *r);
