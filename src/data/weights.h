/* The option "weights": how much each entry counts in a loss. */
#pragma once

#include "data/source.h"

/* They are under the indices of the tensor, for this process's block. */
typedef struct weighting {
    unsigned repeated_modes; /* along which they do not vary */
    block held;              /* collapsed in those. If it has no data, `fetch` fills any block instead */
    tenfold_status (*fetch)(const void *state, const block *wanted);
    const void *state;
    uint64_t fingerprint;
} weighting;

/* Reads them for a source, and refuses any that are negative or do not fit it. Entries of weight 0 are missing, so the
 * source may be replaced by one that has gaps there. With no such option the result is NULL. Collective. */
MUST_CHECK tenfold_status source_weighted(pool *owner, source **from, const tenfold_options *options,
                                          const weighting **result);

/* Both are local. The first gives those of a block: a view if they are held, and otherwise a new block. */
MUST_CHECK tenfold_status weights_over(pool *owner, const weighting *weights, const block *x, block *result);
MUST_CHECK tenfold_status weights_of_list(pool *owner, const weighting *weights, const entry_list *x, double **result);

/* For a tensor whose slice i of a mode is the other one's slice slices.start + slices.step × i, and counts counts[i]
 * times, or once if that is NULL. The other's weights may be NULL, and then there must be counts. Local. */
MUST_CHECK tenfold_status weights_of_slices(pool *owner, const weighting *weights, const layout *on, int mode,
                                            range slices, const double *counts, const weighting **result);
/* Those that are held, whole on every process. Collective. */
MUST_CHECK tenfold_status weights_gather(pool *owner, const weighting *weights, const layout *on,
                                         const weighting **result);
