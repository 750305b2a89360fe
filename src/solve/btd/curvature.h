/* JᴴJ for block terms, where J is the Jacobian of model / ‖X‖. Its products do not touch the tensor. */
#pragma once

#include "solve/btd/system.h"
#include "solve/cost/steps.h"
#include "solve/optimise/unknowns.h"

typedef struct btd_curvature btd_curvature;

MUST_CHECK tenfold_status btd_curvature_create(pool *owner, const btd_system *system, btd_curvature **result);
/* Takes the point from the system's cores, Gram matrices and Vₙ. */
void btd_curvature_linearise(const btd_curvature *h);
/* result = JᴴJ v. It multiplies the factors from the right only, so it also works on coordinates.h. Collective. */
MUST_CHECK tenfold_status btd_curvature_multiply(const btd_curvature *h, const unknowns *point, const unknowns *v,
                                                 const unknowns *result);

/* What it holds, on one thread. */
double btd_curvature_bytes(const job_share *share, const model_size *size);
