/* HOOI's starts: a model, a direct method, a random sketch, or a search on a compression. */
#pragma once

#include "solve/driver/route.h"

MUST_CHECK tenfold_status tucker_route(const run *r, route *result);

/* The ranks of the compression that follows a sketch which cannot be trusted. False if ST-HOSVD costs less. */
bool hooi_oversampled_ranks(tenfold_dtype type, int order, const int64_t *shape, const int64_t *ranks,
                            int64_t *oversampled);
