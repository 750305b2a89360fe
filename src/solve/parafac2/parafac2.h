/* The solver for PARAFAC2, on the matrix of the stacked slices. */
#pragma once

#include "solve/driver/solver.h"

extern const solver parafac2_solver;
