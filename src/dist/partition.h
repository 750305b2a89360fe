/* Cartesian partitions of a tensor's indices: recognising a caller's. No communication. */
#pragma once

#include "linalg/block.h"

typedef struct partition {
    int order;
    int64_t parts[MAX_ORDER];
    int64_t *bounds[MAX_ORDER]; /* as in a split; NULL for even parts */
    int64_t *cells;             /* each process's place in the grid, counted in C order; NULL if that is its rank */
} partition;

/* An empty box may lie anywhere. If no grid has room for its process, the result is that of the others alone. */
MUST_CHECK tenfold_status partition_of_boxes(pool *owner, const int64_t *shape, int processes, const box *boxes,
                                             partition *result);

/* Whether they differ in their bounds at most. */
bool partitions_share_grid(const partition *a, const partition *b, int processes);
