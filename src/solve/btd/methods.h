/* The iterative methods for block terms. */
#pragma once

#include "solve/btd/system.h"
#include "solve/optimise/objective.h"

/* Alternating least squares. A sweep of ll1 has no core solve. */
extern const method btd_als;
/* The same for ll1 under the problem's constraints, which may fix mode 2. */
extern const method ll1_nonnegative_als;
extern const method btd_gauss_newton;

/* Parts of a method whose state is a btd_system. */
method_cost btd_als_cost(const job_share *share, const plan *job, const model_size *size);
MUST_CHECK tenfold_status btd_begin_als(fit *f, const section *on);
MUST_CHECK tenfold_status btd_refresh_als(fit *f);
/* A factor's update that only scales the cores' slices, which keeps their signs, and a diagonal core diagonal. `sums`,
 * unless NULL, receives those of the new model. Collective. */
MUST_CHECK tenfold_status btd_update_by_columns(btd_system *s, int mode, bool nonneg, overlap *sums);

/* What Gauss-Newton minimises, over the fit's model. Takes over the data's contractions. Collective. */
MUST_CHECK tenfold_status btd_objective(pool *owner, fit *f, objective *result);
