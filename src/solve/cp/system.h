/* A CP model's normal equations Aₙ Vₙ = Mₙ, one mode at a time. Whatever returns a status is collective. */
#pragma once

#include "solve/driver/iterate.h"

typedef struct cp_system {
    const model *model;
    const dataset *data;
    double ridge;             /* Vₙ's diagonal is 1 + ridge times as large, for a penalty on the terms' squares */
    matrix grams[MAX_ORDER];  /* AₙᴴAₙ */
    factor mttkrp[MAX_ORDER]; /* Mₙ = X₍ₙ₎ conj(⊙ of the other factors) */
    matrix others;            /* Vₙ = conj(∗ of the other Gram matrices), for the latest mode */
    double *inner; /* Re ⟨column r of Aₙ, column r of Mₙ⟩, for the mode that was last refreshed alone */
    double *scales[MAX_ORDER]; /* that last gave each factor columns of unit norm */
} cp_system;

/* Takes over the data's contractions. The model must stay where it is. The weights are no part of Mₙ and Vₙ. */
MUST_CHECK tenfold_status cp_system_create(pool *owner, const dataset *data, const model *m, cp_system **result);
/* The same with the fit's data, model and ridge. */
MUST_CHECK tenfold_status cp_system_of_fit(pool *owner, const fit *f, cp_system **result);
/* Computes Vₙ alone, which needs no other process. */
void cp_system_multiply_grams(cp_system *s, int mode);
/* Computes Mₙ and Vₙ. */
MUST_CHECK tenfold_status cp_system_build(cp_system *s, int mode);
/* To be called when a factor has changed. */
MUST_CHECK tenfold_status cp_system_refresh(cp_system *s, int mode);
MUST_CHECK tenfold_status cp_system_refresh_all(cp_system *s);
/* Scales the columns of `b` to unit norm, but for those of zeros, and makes their norms the weights. The system is then
 * as if refreshed with `b` for the mode's factor. */
MUST_CHECK tenfold_status cp_system_normalise(cp_system *s, int mode, const factor *b);
/* Its step for a Gram matrix, which gets a unit diagonal. This sets the scales, and makes the norms the weights. Local.
 */
void cp_system_normalise_gram(cp_system *s, int mode);

/* The sums for fit_estimate, from the mode that was built and then refreshed. */
overlap cp_system_overlap(const cp_system *s, int mode);

/* The cost of a method that sweeps by such a system, and holds so many copies of the factors beside the model. */
method_cost cp_sweep_cost(const job_share *share, const model_size *size, double copies);
