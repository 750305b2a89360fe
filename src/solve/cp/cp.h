/* The solver for CP, and what a study of many CP fits needs of it. All is local. */
#pragma once

#include "solve/driver/solver.h"

extern const solver cp_solver;
extern const method_row cp_methods[];
#define CP_INITS "auto random svd algebraic"

/* For a plan that has its size: chooses the method, reads the constraints, and refuses what cannot go together. */
MUST_CHECK tenfold_status cp_check_options(plan *job);
/* The cost of a run that keeps so many models of the plan's size, and holds `bytes` beside its sweeps' workspace. */
cost cp_cost_of_fits(const job_share *share, const plan *job, double fits, double bytes);
/* The passes that come before its first iteration. */
double cp_start_passes(const job_share *share, const plan *job);
