/* The solver for CP. */
#pragma once

#include "solve/driver/solver.h"

extern const solver cp_solver;

/* For a plan that has its size: chooses the method, reads the constraints, and refuses what cannot go together. Local.
 */
MUST_CHECK tenfold_status cp_check_options(plan *job);
