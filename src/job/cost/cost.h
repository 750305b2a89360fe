/* What a job will need, from the tensor's shape alone. */
#pragma once

#include "solve/driver/solver.h"

/* A tensor as one process sees it. */
typedef struct job_share {
    const int64_t *shape;
    int64_t parts[MAX_ORDER]; /* the grid */
    block own;                /* its data is not read */
} job_share;

typedef struct cost {
    double workspace_bytes; /* the most that is held at once beside the block */
    /* Of one iteration. A direct method is one iteration. */
    double flops, passes, bytes_sent;
} cost;

/* That of a process in an even partition. Process 0 has the largest block. */
job_share share_on_grid(const plan *job, memory_order storage, const int64_t *parts, int64_t process);
double share_bytes(const job_share *share);
/* Ranks that the option "error" has yet to find are taken to be small. */
cost cost_of(const job_share *share, const plan *job);

/* Refuses a job whose workspace cannot fit beside the tensor. Collective. */
MUST_CHECK tenfold_status cost_check_memory(const tensor *x, const plan *job);
