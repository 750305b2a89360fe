/* HOOI from its starts: a model, a direct method, a random sketch, or a search on a compression. */
#pragma once

#include "solve/iterate.h"

/* Makes a start at these ranks as the options ask, and iterates it. As a start_solver. Collective. */
MUST_CHECK tenfold_status hooi_solve_start(run *r, const shelf *on, int64_t start, const void *ranks,
                                           const fit **result);
const method *hooi_method(const run *r);

/* The ranks of the compression that follows a sketch which cannot be trusted. False if ST-HOSVD costs less. */
bool hooi_ample_ranks(tenfold_dtype type, int order, const int64_t *shape, const int64_t *ranks, int64_t *ample);
