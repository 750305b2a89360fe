/* CP by ALS with constraints, fixed factors or missing entries. */
#pragma once

#include "solve/iterate.h"
#include "solve/solver.h"

bool cp_has_constraints(const tenfold_options *options);
/* Refuses constraints that cannot be met, and a method that cannot meet them. Local. */
MUST_CHECK tenfold_status cp_constrained_check(const request *job, const model_size *size);

/* Their settings are the `constraints`, which the start must meet. The second extrapolates the model. */
extern const method cp_constrained_als, cp_extrapolated_constrained_als;
