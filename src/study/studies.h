/* What a plan asks of studies, around its solver. */
#pragma once

#include "solve/cost/share.h"
#include "solve/driver/run.h"

/* Reads their options for a plan that is otherwise complete, and refuses those that cannot be honoured. Local. */
MUST_CHECK tenfold_status studies_complete_plan(plan *job);
/* Leaves the run's best fit, unless it has one already, and what the studies find. Collective. */
MUST_CHECK tenfold_status solve_and_study(run *r);

/* What they hold beside one fit, when they are made in turn; and how many fits' passes they take. Both are local. */
double studies_bytes(const job_share *share, const plan *job);
double studies_fits(const plan *job);
