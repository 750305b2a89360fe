/* Bringing a start for ll1 within the constraint nonneg. */
#pragma once

#include "solve/driver/plan.h"

/* Makes a model meet the constraints, with unit columns, and with a diagonal core ≥ 0 where a mode of its maps
 * is constrained. One that is like that already keeps its value. Collective. */
MUST_CHECK tenfold_status ll1_make_nonnegative(const model *m, const constraints *wanted);
