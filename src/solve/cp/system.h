/* A CP model's normal equations Aₙ Vₙ = Mₙ, one mode at a time. Whatever returns a status is collective. */
#pragma once

#include "solve/driver/iterate.h"

typedef struct cp_system {
    const model *model;
    const dataset *data;
    matrix grams[MAX_ORDER];  /* AₙᴴAₙ */
    factor mttkrp[MAX_ORDER]; /* Mₙ = X₍ₙ₎ conj(⊙ of the other factors) */
    matrix others;            /* Vₙ = conj(∗ of the other Gram matrices), for the latest mode */
} cp_system;

/* Takes over the data's contractions. The weights are no part of Mₙ and Vₙ. */
MUST_CHECK tenfold_status cp_system_create(pool *owner, fit *f, cp_system **result);
/* Computes Vₙ alone, which needs no other process. */
void cp_system_multiply_grams(cp_system *s, int mode);
/* Computes Mₙ and Vₙ. */
MUST_CHECK tenfold_status cp_system_build(cp_system *s, int mode);
/* To be called when a factor has changed. */
MUST_CHECK tenfold_status cp_system_refresh(cp_system *s, int mode);
MUST_CHECK tenfold_status cp_system_refresh_all(cp_system *s);
/* The sums for fit_estimate, from a mode whose Mₙ and Vₙ are those of the present factors. */
MUST_CHECK tenfold_status cp_system_overlap(const cp_system *s, int mode, overlap *sums);
