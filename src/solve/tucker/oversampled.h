/* An oversampled model: a Tucker model within a budget, with columns to spare for a later choice. */
#pragma once

#include "solve/driver/run.h"

/* Its squared error, `spent`, is at most that share of ‖X‖², for data with no gaps. It keeps its progress in the run's
 * section, and lasts as long as both that and `owner`, which is its alone. Collective. */
MUST_CHECK tenfold_status find_oversampled_model(pool *owner, run *r, double share, model *result, double *spent);
