/* Starts for CP. Each overwrites a model on the run's layout, with unit columns, and is collective. */
#pragma once

#include "solve/driver/run.h"

/* Gaussian columns, and weights that give the model about the data's norm. */
MUST_CHECK tenfold_status cp_start_random(const run *r, int64_t start, const model *m);
/* The leading left singular vectors of each unfolding, and random columns where they run out. */
MUST_CHECK tenfold_status cp_start_svd(const run *r, int64_t start, const model *m);
