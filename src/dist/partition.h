/* Cartesian partitions of a tensor's indices: recognising a caller's. No communication. */
#pragma once

#include "linalg/block.h"

typedef struct partition {
    int order;
    int64_t parts[MAX_ORDER];
    int64_t *bounds[MAX_ORDER]; /* as in a split; NULL for even parts */
    int64_t *cells;             /* each process's place in the grid, counted in C order; NULL if that is its rank */
} partition;

MUST_CHECK tenfold_status partition_of_boxes(pool *owner, const int64_t *shape, int processes, const box *boxes,
                                             partition *result);

bool partition_equals(const partition *a, const partition *b, int processes);
