/* Methods that move all of a model's unknowns at once.
 *
 * A method's `begin` builds its objective in on->owner and ends with one of these `begin` functions, which takes over
 * f->state. Its `step` is the one that goes with it. All are collective. */
#pragma once

#include "solve/optimise/objective.h"

/* Steepest descent. Part k of the unknowns moves by −rates[k] × its gradient; with NULL `rates`, a line search finds
 * one rate for all in each step. */
MUST_CHECK tenfold_status descent_begin(fit *f, const section *on, const objective *goal, const double *rates);
MUST_CHECK tenfold_status descent_step(fit *f);

/* Limited-memory BFGS. */
MUST_CHECK tenfold_status lbfgs_begin(fit *f, const section *on, const objective *goal);
MUST_CHECK tenfold_status lbfgs_step(fit *f);

/* Gauss-Newton with Levenberg-Marquardt damping. */
MUST_CHECK tenfold_status gauss_newton_begin(fit *f, const section *on, const objective *goal);
MUST_CHECK tenfold_status gauss_newton_step(fit *f);

/* How many vectors of unknowns each one holds. */
enum { LBFGS_PAIRS = 10, DESCENT_VECTORS = 3, LBFGS_VECTORS = 4 + 2 * LBFGS_PAIRS, GAUSS_NEWTON_VECTORS = 3 };
