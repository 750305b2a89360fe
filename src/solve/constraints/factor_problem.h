/* One factor's least-squares problem under constraints, whatever the model. With bᵢ for the factor's rows, it minimises
 *
 *     Σᵢ (bᵢ Vᵢ bᵢᴴ − 2 Re bᵢ mᵢᴴ) + Σᵣ ridgeᵣ ‖column r‖² + 2 l1 ‖B‖₁ + smooth ‖second differences of B's rows‖².
 *
 * With nothing but `gram` and `right` set, that is B V = M. All is collective. */
#pragma once

#include "model/observed.h"

typedef struct factor_problem {
    const factor *right;     /* M */
    matrix gram;             /* V, which serves all rows... */
    const factor *row_grams; /* ...unless this is set: row i holds Vᵢ[r, s] in column pair_index(r, s) */
    const double *ridge;     /* NULL for none */
    double l1, smooth;
    bool nonneg;
    double precision; /* the relative accuracy of M */
} factor_problem;

/* Goes from `b`, which may be any finite start, to the minimum. Where that is not unique, it stays near the start. */
MUST_CHECK tenfold_status factor_solve_constrained(const factor *b, const factor_problem *problem);

/* The weight of a pull towards the start, relative to V's diagonal. It makes a singular V definite and keeps the
 * rounding errors of M from growing in its null space, and it does not move the point where iterations settle. */
double damping_for(double precision);
/* result = the rows bᵢ Vᵢ. Local. */
void factor_problem_apply(const factor_problem *problem, matrix b, matrix result);
