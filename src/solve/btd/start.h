/* Starts that need no search. A start overwrites a model on the run's layout, and is collective. */
#pragma once

#include "solve/driver/run.h"

/* Gaussian terms in normal form, whose sum has about this norm. */
MUST_CHECK tenfold_status btd_start_random(const model *m, random_key key, double norm);
/* The leading left singular vectors of each unfolding, dealt out to the terms in turn, and random columns where they
 * run out. The cores are the tensor's projections. */
MUST_CHECK tenfold_status btd_start_svd(run *r, random_key key, const model *m);
