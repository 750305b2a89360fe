/* Choosing the grid of processes for a tensor. No communication. */
#pragma once

#include "base/options.h"
#include "linalg/block.h"

/* What the choice rests on. */
typedef struct grid_problem {
    int order;
    const int64_t *shape;
    memory_order storage;
    const int64_t *chunk; /* by mode, what its file decodes whole; NULL or ones if there is no such thing */
} grid_problem;

/* The grid of the option "grid", or else the one that leaves its busiest process the least to do. */
MUST_CHECK tenfold_status grid_choose(const tenfold_options *options, int64_t processes, grid_problem tensor,
                                      int64_t *parts);
