/* The `cost` and the `passes` of the solver for Tucker. */
#pragma once

#include "solve/driver/solver.h"

cost tucker_cost(const job_share *share, const plan *job);
double tucker_passes(const job_share *share, const plan *job, int64_t iterations);
