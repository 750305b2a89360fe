/* Tucker models with non-negative factors, and perhaps a non-negative core. The plan has the constraints. */
#pragma once

#include "solve/driver/route.h"

/* Alternating non-negative least squares, with momentum. */
extern const method tucker_nonneg_als;

/* Turns any model into a start for that. Collective. */
MUST_CHECK tenfold_status tucker_make_nonneg(const run *r, const model *m);
