/* Bringing a start for CP within the constraints. Both calls are collective. */
#pragma once

#include "solve/driver/run.h"

/* Gives a model of any scaling the fixed factors of the run's given start, unit columns, and weights ≥ 0 of the data's
 * magnitude. Refuses a fixed factor that has a column of zeros or breaks a constraint. */
MUST_CHECK tenfold_status cp_condition_start(const run *r, const model *m);
/* Moves a model with unit columns to a near one whose factors are non-negative or orthonormal where they must be. */
MUST_CHECK tenfold_status cp_make_feasible(const constraints *limits, const model *m);
