/* Solving the problem of program.h. */
#pragma once

#include "solve/constraints/program.h"
#include "solve/cost/steps.h"
#include "solve/driver/plan.h"

/* Goes from `b`, which may be any finite start, to the minimum. Where that is not unique, it stays near the start. A
 * unimodal start is only improved. Collective. */
MUST_CHECK tenfold_status factor_solve_constrained(const factor *b, const factor_problem *problem);

/* result = the rows bᵢ Vᵢ. Local. */
void factor_problem_apply(const factor_problem *problem, matrix b, matrix result);

/* What factor_solve_constrained holds under the plan's constraints, on the mode where that is most. */
double constrained_solve_bytes(const job_share *share, const plan *job);
