/* What the options "constraint" and "fix" ask of each mode's factor, whatever the model. */
#pragma once

#include "solve/driver/plan.h"

/* Fills in the plan's constraints. Refuses what is malformed, a kind that is not among the space-separated `kinds`, and
 * what the tensor or another constraint rules out. Local. */
MUST_CHECK tenfold_status constraints_parse(plan *job, const char *kinds);

#define ALL_CONSTRAINTS "nonneg unimodal orthogonal sparse smooth"
