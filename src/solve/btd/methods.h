/* The iterative methods for block terms. */
#pragma once

#include "solve/optimise/objective.h"

/* Alternating least squares, from a start in normal form. A sweep of ll1 has no core solve. */
extern const method btd_als;
/* The same for ll1 under the `constraints` that are its settings, from a start that ll1_make_nonnegative made. They
 * may fix mode 2. */
extern const method ll1_nonnegative_als;
/* Damped Gauss-Newton, from a start in normal form. */
extern const method btd_gauss_newton;

/* What Gauss-Newton minimises, over the fit's model. Takes over the data's contractions. Collective. */
MUST_CHECK tenfold_status btd_objective(pool *owner, fit *f, objective *result);
