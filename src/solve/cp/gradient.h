/* CP by the methods that move all the factors at once. */
#pragma once

#include "solve/optimise/objective.h"

/* They multiply a start's weights into factor 0. cp_gd takes its rate, if any, from the option "learning-rate". */
extern const method cp_gd, cp_lbfgs, cp_gn;

/* The loss of a fit whose weights are all 1. Takes over the data's contractions. Collective. */
MUST_CHECK tenfold_status cp_objective(pool *owner, fit *f, objective *result);
/* Spreads each component's weight and norms evenly over the modes, and leaves weights of 1. Collective. */
MUST_CHECK tenfold_status cp_balance(const model *m);
