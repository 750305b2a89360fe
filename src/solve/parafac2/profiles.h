/* The part of a PARAFAC2 sweep that needs no pass over the data. With Yₖ = Xₖ A and V = AᵀA, it lowers
 *
 *     Σₖ ‖Xₖ − Pₖ H diag(cₖ) Aᵀ‖²,    PₖᵀPₖ = I,
 *
 * in the Pₖ, H and C, so that Bₖ = Pₖ H. Whatever returns a status is collective. */
#pragma once

#include "model/slices.h"

typedef struct profiles {
    const stack *slices;
    factor c; /* on the slices' split */
    matrix h;
    const factor *y;
    matrix v;
    bool is_c_nonneg, keeps_h;
    /* A square for each of this process's slices. */
    matrix grams;     /* YₖᵀYₖ */
    matrix rotations; /* Wₖ, where Pₖ = Yₖ Wₖ */
    matrix projected; /* Zₖ = PₖᵀYₖ */
} profiles;

/* For a stacked model. `y` and `v` are yet to be set. Local. */
MUST_CHECK tenfold_status profiles_create(pool *owner, const model *m, profiles *result);

/* Takes C and H from such a model. */
MUST_CHECK tenfold_status profiles_take(const profiles *p, const model *m);

/* To be called when Y has changed. Local. */
void profiles_measure(const profiles *p);

/* The best Pₖ, which are polar factors. */
MUST_CHECK tenfold_status profiles_rotate(const profiles *p);

/* The best H and then C, under those. */
MUST_CHECK tenfold_status profiles_solve(const profiles *p);

/* Changes the sign of one entry in each row of C where that is better. */
MUST_CHECK tenfold_status profiles_try_signs(const profiles *p);

/* Writes each Bₖ diag(cₖ). Local. */
void profiles_write(const profiles *p, const factor *result);

/* The threads that a loop over this process's slices repays. Local. */
int profiles_threads(const profiles *p);
