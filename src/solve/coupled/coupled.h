/* The solver for coupled tensors. Its plan has one for each part. */
#pragma once

#include "solve/driver/solver.h"

extern const solver coupled_solver;
