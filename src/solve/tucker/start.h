/* HOOI's starts: a model, a direct method, a random sketch, or a search on a compression. */
#pragma once

#include "solve/driver/route.h"

route tucker_route(const run *r, const model_size *size);

/* The ranks of the compression that follows a sketch which cannot be trusted. False if ST-HOSVD costs less. */
bool hooi_ample_ranks(tenfold_dtype type, int order, const int64_t *shape, const int64_t *ranks, int64_t *ample);
