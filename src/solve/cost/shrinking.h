/* Shrinking a tensor to a core by one mode product after another: their order, and their cost. */
#pragma once

#include "solve/cost/steps.h"

/* The mode that ST-HOSVD takes next from a tensor of that shape, among those whose bits are not set in `done`. `ranks`
 * is NULL if they are not known. */
int sthosvd_next_mode(int order, const int64_t *shape, const int64_t *ranks, unsigned done);
/* With or without ST-HOSVD's singular vectors. */
cost shrinking_cost(const job_share *share, const int64_t *ranks, bool finds_vectors);
