/* From a solver's best fit to the model that the user gets. */
#pragma once

#include "solve/driver/run.h"

/* A model that was fitted to an accuracy gets the mask of its gaps. If the solver `has_ended`, also packs the model
 * where the plan asks for that, and adds the errors of its slices to the run's summary. Collective. */
MUST_CHECK tenfold_status finish_model(pool *owner, run *r, bool has_ended, model *result);
