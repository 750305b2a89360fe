/* What a job will need, from the tensor's shape alone. */
#pragma once

#include "solve/driver/solver.h"

/* That of a process in an even partition. Process 0 has the largest block. */
job_share share_on_grid(const plan *job, memory_order storage, const int64_t *parts, int64_t process);
/* The same for a tensor that is streamed in such slabs. */
job_share share_streamed(job_share share, const box *slab, double spare_bytes);
/* Ranks that the option "error" has yet to find are taken to be small. */
cost cost_of(const job_share *share, const plan *job);
/* The most workspace that any data of that shape can call for, with any ranks that "error" may find. */
double cost_most_workspace(const job_share *share, const plan *job, bool may_have_gaps);
/* The workspace that the job cannot do without, and the most that it can use. */
memory_need cost_workspace(const source *from, const plan *job);

/* The passes over a streamed tensor from the start to the answer, with so many iterations. */
double cost_passes(const job_share *share, const plan *job, int64_t iterations);
