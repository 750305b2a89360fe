/* The algebraic start. It gathers the modes in three groups, and is exact for a tensor of that rank whose Khatri-Rao
 * products of factors have full rank in two of the groups. */
#pragma once

#include "solve/driver/run.h"

/* Whether two groups can be at least as long as the rank. */
bool cp_algebraic_applies(int order, const int64_t *shape, int64_t rank);

/* Overwrites a model with the best that some random pairs of mixed slices give, in unit columns. The run's tensor is
 * whole on its solo team, and in C order. Takes over its tree. */
MUST_CHECK tenfold_status cp_start_algebraic(run *small, int64_t start, const model *m);
