/* The cost of sweep.h. */
#pragma once

#include "solve/cost/shrinking.h"

cost tucker_sweep_cost(const job_share *share, const model_size *size, bool is_exact);
/* The whole passes of so many sweeps that are not exact. */
double tucker_sweeps_passes(const job_share *share, const int64_t *ranks, int sweeps);
