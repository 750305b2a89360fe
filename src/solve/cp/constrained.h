/* CP by alternating least squares, under constraints and over the observed entries. */
#pragma once

#include "solve/driver/iterate.h"

/* The second has momentum. */
extern const method cp_constrained_als, cp_extrapolated_constrained_als;
