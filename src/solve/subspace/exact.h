/* The leading left singular vectors of a HOOI update's projection, to rounding. */
#pragma once

#include "tensor/factor.h"

/* Overwrites `u` with those of the sum of the terms (projection.h), the strongest first. The terms may change, but not
 * their sum. Collective. */
MUST_CHECK tenfold_status projection_leading_vectors(const factor *term, const factor *u);
