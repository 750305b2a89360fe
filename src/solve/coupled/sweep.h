/* The methods for a coupled model, whose problem has its parts' runs. */
#pragma once

#include "solve/driver/iterate.h"

extern const method coupled_als, coupled_extrapolated_als;

/* The constraints that any part has on one of the model's modes. Local. */
mode_constraint coupled_limit(const run *r, int64_t mode);

/* Adds "parts" and "part_errors" to the run's summary, for its best fit. Collective. */
MUST_CHECK tenfold_status coupled_summarise(run *r);
