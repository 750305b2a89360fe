/* Starts under a misfit. Each overwrites a model on the run's layout, and is collective. */
#pragma once

#include "solve/driver/run.h"

/* The methods' `prepare`. A positive model's entries are all above 0 afterwards. */
MUST_CHECK tenfold_status loss_prepare(const run *r, const model *m);
/* Both are prepared. The second changes one term of a fitted model. */
MUST_CHECK tenfold_status loss_start_random(const run *r, random_key key, const model *m);
MUST_CHECK tenfold_status loss_start_replacing(const run *r, random_key key, int64_t turn, const model *m);
