/* The solver for every kind of model under a loss or weights. */
#pragma once

#include "solve/driver/solver.h"

/* Reads the options "loss" and "weights" for a plan that its kind's solver has completed. If they ask for more than
 * least squares, the plan becomes one for this solver. Refuses what does not go with them. Local. */
MUST_CHECK tenfold_status loss_complete_plan(pool *owner, plan *job);
/* The second step alone. A method that this solver lacks leaves the plan with none. */
MUST_CHECK tenfold_status loss_take_over_plan(pool *owner, plan *job);

/* Gives a run of such a plan its prior and its loss's parameter, and makes a start. Collective. */
MUST_CHECK tenfold_status loss_settle_problem(run *r, model **start);
