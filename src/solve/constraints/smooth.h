/* A factor's problem where smoothness ties each row to its neighbours. */
#pragma once

#include "solve/constraints/program.h"

/* factor_solve_constrained for that case. Collective. */
MUST_CHECK tenfold_status solve_smooth(const factor *b, const factor_problem *p, const shifts *added);

/* What that takes on a process, for a factor whose rows are cut in `parts`, each with so many copies. */
double smooth_workspace_bytes(tenfold_dtype type, int64_t length, int64_t columns, int64_t parts, int64_t copies);
