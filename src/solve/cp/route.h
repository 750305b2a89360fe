/* CP's starts. */
#pragma once

#include "solve/driver/route.h"
#include "solve/driver/solver.h"

/* The shape of the core for models up to that rank. False if the options have no use for one, or it cannot help. */
bool cp_core_shape(const plan *job, bool has_start, int64_t rank, int64_t *core_shape);
/* Whether its starts are those of pruned.h. */
bool cp_starts_pruned(const plan *job, bool has_gaps);

/* The route for models of that rank or a lower one, with the tensor compressed if it calls for that, and surveyed.
 * Collective. */
MUST_CHECK tenfold_status cp_route(run *r, int64_t rank, route *result);
