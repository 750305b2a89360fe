/* New slices on a trained PARAFAC2 model. */
#pragma once

#include "solve/driver/problem.h"

/* Fits factor 0 and the weights of a stacked model whose A is fixed, with BₖᵀBₖ = Φ. Collective. */
MUST_CHECK tenfold_status parafac2_find_scores(const problem *posed, matrix phi, const model *m);
