/* A dataset's entries as a source again, with NaN in its gaps and in the units of its own source. All is collective,
 * and leaves zeros in the dataset's gaps. */
#pragma once

#include "data/dataset.h"
#include "data/edited.h"

/* Fills each process's block, in the dataset's units. It may lie anywhere, unless all `are_own`. */
MUST_CHECK tenfold_status data_copy_entries(const dataset *data, const block *wanted, bool are_own);

/* On its layout, with an edit. A streamed or sparse dataset gives such a source, and any other a copy. */
MUST_CHECK tenfold_status source_of_dataset(pool *owner, const dataset *data, edit by, source **result);

/* The whole tensor, on every process. */
typedef struct replica {
    int order;
    int64_t shape[MAX_ORDER];
    block dense; /* with no data for a list */
    sparse_tensor list;
} replica;

/* What that takes. Local. */
double replica_bytes(const dataset *data);
MUST_CHECK tenfold_status replica_gather(pool *owner, const dataset *data, replica *result);
/* A dataset on a team of one process. It never changes the replica, so threads can each have one. */
MUST_CHECK tenfold_status replica_open(pool *owner, const replica *whole, team *alone, dataset **result);
