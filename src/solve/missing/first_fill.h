/* What the gaps hold before the guess at them grows. */
#pragma once

#include "solve/driver/run.h"

/* The observed entries' mean. But filling cannot find the signal where they are very few for a Tucker model of these
 * ranks, so there the gaps get the values of a regularised CP model that leaves them out. `error` is that model's, and
 * otherwise 1. Keeps its progress in the section, and may return RUN_STOPPED. Collective. */
MUST_CHECK tenfold_status first_fill(run *r, const section *on, const model *tucker, double *error);
/* The rank of its CP model, for a Tucker model of those ranks. Local. */
int64_t first_fill_rank(int order, const int64_t *ranks);
/* Makes such a model in on->owner, and fits it to the observed entries under a penalty on its weights. */
MUST_CHECK tenfold_status fit_observed_with_shrinkage(run *r, const section *on, int64_t rank, int64_t start, model *m,
                                                      double *error);
