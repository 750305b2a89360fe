/* What a job will need, from the tensor's shape alone. */
#pragma once

#include "solve/driver/solver.h"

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

/* That of a process in an even partition. Process 0 has the largest block. */
job_share share_on_grid(const plan *job, memory_order storage, const int64_t *parts, int64_t process);
/* The same for a tensor that is streamed in such slabs. */
job_share share_streamed(job_share share, const box *slab, double spare_bytes);
double share_bytes(const job_share *share);
/* Ranks that the option "error" has yet to find are taken to be small. */
cost cost_of(const job_share *share, const plan *job);
/* The most workspace that any data of that shape can call for, with any ranks that "error" may find. */
double cost_most_workspace(const job_share *share, const plan *job, bool may_have_gaps);
/* The workspace that the job cannot do without. */
memory_need cost_workspace(const source *from, const plan *job);

/* The passes over a streamed tensor from the start to the answer, with so many iterations. */
double cost_passes(const job_share *share, const plan *job, int64_t iterations);
