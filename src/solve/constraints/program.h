/* One factor's least-squares problem under constraints, whatever the model. With bᵢ for the factor's rows, it minimises
 *
 *     Σᵢ (bᵢ Vᵢ bᵢᴴ − 2 Re bᵢ mᵢᴴ) + Σᵣ ridgeᵣ ‖column r‖² + 2 l1 ‖B‖₁ + smooth ‖second differences of B's rows‖².
 *
 * With nothing but `gram` and `right` set, that is B V = M. This file poses it as quadratic programs, and
 * all is local. */
#pragma once

#include "linalg/quadratic.h"
#include "model/observed/grams.h"

typedef struct factor_problem {
    const factor *right;     /* M */
    matrix gram;             /* V, which serves all rows... */
    const factor *row_grams; /* ...unless this is set: row i holds Vᵢ[r, s] in column pair_index(r, s) */
    const double *ridge;     /* NULL for none */
    double l1, smooth;
    bool nonneg, unimodal;
    double scale;     /* of the damping, if not 0: see data_gram_scale */
    double precision; /* the relative accuracy of M */
} factor_problem;

/* The weight of a pull towards the start, relative to V's diagonal. It makes a singular V definite and keeps the
 * rounding errors of M from growing in its null space, and it does not move the point where iterations settle. */
double damping_for(double precision);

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
