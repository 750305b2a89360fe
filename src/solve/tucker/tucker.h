/* The solver for Tucker: by size or by accuracy. */
#pragma once

#include "solve/driver/solver.h"

extern const solver tucker_solver;
