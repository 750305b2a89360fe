/* Packing: a Tucker model in as few bytes as keep the plan's bounds. docs/packing.md has the method. */
#pragma once

#include "model/assess.h"
#include "solve/driver/run.h"

/* Makes a finished model of the run's oversampled one, with its terms decoded from its own code, and assesses those.
 * The extras have no mask yet. Collective. */
MUST_CHECK tenfold_status pack_model(pool *owner, const run *r, model *result, model_extras *extras, assessment *found);
