/* What the options "constraint" and "fix" ask of each mode's factor, whatever the model. */
#pragma once

#include "solve/driver/solver.h"

/* Gives the plan its constraints, and refuses those that its solver does not take. Local. */
MUST_CHECK tenfold_status constraints_parse(plan *job);

#define ALL_CONSTRAINTS "nonneg unimodal orthogonal sparse smooth"
