/* JᴴJ for a CP model with weights of 1, where J is the Jacobian of model / ‖X‖: see optimise/objective.h. Whatever
 * returns a status is collective. */
#pragma once

#include "solve/cp/system.h"
#include "solve/optimise/unknowns.h"

typedef struct cp_curvature cp_curvature;

MUST_CHECK tenfold_status cp_curvature_create(pool *owner, cp_system *system, cp_curvature **result);
MUST_CHECK tenfold_status cp_curvature_linearise(cp_curvature *c, double damping);
MUST_CHECK tenfold_status cp_curvature_along(const cp_curvature *c, const unknowns *v, double *result);
MUST_CHECK tenfold_status cp_curvature_solve(cp_curvature *c, const unknowns *right, const unknowns *result);

/* The R × R matrices that it holds. */
int cp_curvature_squares(int order);
