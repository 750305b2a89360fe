/* What the costs of a job are counted from, and counted in. They come from the tensor's shape alone. */
#pragma once

#include "model/model.h"

/* A tensor as one process sees it. */
typedef struct job_share {
    const int64_t *shape;
    int64_t parts[MAX_ORDER]; /* the grid */
    block own;                /* its data is not read */
    double workspace_bytes;   /* and spare_bytes: as a dataset's */
    double spare_bytes;
    const box *slab;                   /* the size of those in which it is streamed, or NULL */
    const struct listed_share *listed; /* NULL unless it is sparse */
} job_share;

typedef struct listed_share {
    double entries;
    bool unlisted_are_missing;
} listed_share;

typedef struct cost {
    double workspace_bytes; /* the most that is held at once beside the block, or beside its slabs */
    /* Of one iteration. A direct method is one iteration. */
    double flops, passes, bytes_sent;
    double cached_bytes; /* a streamed tensor's partial contractions, which come out of its spare bytes */
} cost;
