/* Choosing a grid and its cuts for a sparse tensor, so that the processes get about as many entries each. */
#pragma once

#include "base/options.h"
#include "dist/partition.h"
#include "dist/team.h"
#include "linalg/entry_list.h"

typedef struct balanced_partition {
    partition cut;
    double busiest; /* the entries of the process with the most, as far as a sample tells */
} balanced_partition;

/* For so many processes, which need not be the team's, and on the option "grid" if it is given. Each process brings any
 * of the entries, under the whole tensor's box. The tensor has `listed` in all, which may be more. Collective. */
MUST_CHECK tenfold_status partition_balance(pool *owner, team *crew, const tenfold_options *options, int64_t processes,
                                            const entry_list *own, double listed, balanced_partition *result);
