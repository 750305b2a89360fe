/* Which start and which method: what the commands cp and rank share. */
#pragma once

#include "solve/route.h"
#include "solve/solver.h"

/* Refuses the options that cannot be honoured together. Local. */
MUST_CHECK tenfold_status cp_check_options(const request *job, const model_size *size);
/* The shape of the core for models up to that rank. False if the options have no use for one, or it cannot help. */
bool cp_core_shape(const request *job, int64_t rank, int64_t *core_shape);

/* The route for models of that rank or a lower one, with the tensor compressed if it calls for that. Collective. */
MUST_CHECK tenfold_status cp_plan_route(run *r, int64_t rank, route *result);
