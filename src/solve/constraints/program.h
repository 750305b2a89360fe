/* A factor's problem, posed as quadratic programs. All is local. */
#pragma once

#include "linalg/quadratic.h"
#include "solve/constraints/factor_problem.h"

/* What each column adds to the diagonal of every Vᵢ, and the damping within that. */
typedef struct shifts {
    double *diagonal, *damping;
} shifts;

MUST_CHECK tenfold_status find_shifts(pool *owner, const factor_problem *p, shifts *result);
/* Vᵢ[r, s] for a local row. */
double complex gram_entry(const factor_problem *p, int64_t row, int64_t r, int64_t s);

/* For so many real or complex numbers, under the problem's l1 and nonneg. */
MUST_CHECK tenfold_status create_program(pool *owner, const factor_problem *p, int64_t numbers, int64_t band,
                                         quadratic *q);
/* Enters V[r, s], for r ≤ s, as the block of H that it is in real and imaginary parts. */
void enter_pair(const quadratic *q, int64_t r, int64_t s, double complex value);
