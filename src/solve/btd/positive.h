/* Starts for ll1 under the constraint nonneg. Each overwrites a model, and is collective. */
#pragma once

#include "solve/constraint.h"

/* Makes a model meet the constraints, with unit columns, and with a diagonal core ≥ 0 where a mode of its maps
 * is constrained. One that is like that already keeps its value. */
MUST_CHECK tenfold_status ll1_make_nonnegative(const model *m, const constraints *wanted);
/* The absolute values of Gaussian columns, and identities for cores. */
MUST_CHECK tenfold_status ll1_start_positive(const model *m, random_key key, double norm);
