/* The costs of the parts that several solvers share. */
#pragma once

#include "job/cost/steps.h"

/* Every mode's leading singular vectors. */
cost all_vectors_cost(const job_share *share, const model_size *size);
/* Mode products that shrink the tensor to `ranks`, with or without ST-HOSVD's vectors. */
cost shrinking_cost(const job_share *share, const int64_t *ranks, bool finds_vectors);
cost tucker_sweep_cost(const job_share *share, const model_size *size, bool is_exact);
/* The ranks that the option "error" is taken to find, where they cannot be bounded. */
void small_ranks(const plan *job, int64_t *ranks);
