/* The command rank: a CP fit of every rank up to a limit, and the one that they suggest. */
#pragma once

#include "solve/driver/solver.h"

extern const solver rank_solver;
