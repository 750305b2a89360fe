/* Meeting an error at small ranks with no Gram matrix: subspace iteration from ever wider random sketches. */
#pragma once

#include "solve/driver/run.h"

/* Whether three passes at these ranks, and narrower ones before them, cost less than ST-HOSVD's first Gram matrix. */
bool sketch_is_worth_trying(int order, const int64_t *shape, const int64_t *ranks);
/* Looks for a model, made in on->owner, whose squared error `spent` is within that share of ‖X‖², with columns to
 * spare. `found` is false if that needs ranks at which ST-HOSVD costs less. Pauses the run after each width that fails.
 * Collective. */
MUST_CHECK tenfold_status sketch_to_budget(run *r, const section *on, double share, model *result, double *spent,
                                           bool *found);
