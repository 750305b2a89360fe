/* The methods for a stacked PARAFAC2 model. Among the problem's constraints, mode 0 stands for the Bₖ, mode 1 for A,
 * and the core for C. With A fixed, Φ is too. */
#pragma once

#include "solve/cp/system.h"
#include "solve/driver/method.h"

extern const method parafac2_als, parafac2_extrapolated_als;

/* For non-negative Bₖ. */
extern const method parafac2_admm;

/* What they share. The first ends a sweep that has written factor 0, with the weights in it. Both are collective. */
MUST_CHECK tenfold_status parafac2_update_columns(fit *f, cp_system *system);
MUST_CHECK tenfold_status parafac2_prepare(const run *r, const model *m);
method_cost parafac2_cost(const job_share *share, const plan *job, const model_size *size);
