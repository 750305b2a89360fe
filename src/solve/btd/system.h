/* A block-term model's normal equations Aₙ Vₙ = Mₙ, for all the terms at once and one mode at a time. Whatever returns
 * a status is collective. */
#pragma once

#include "solve/btd/coupling.h"
#include "solve/driver/iterate.h"

typedef struct btd_system {
    const dataset *data;
    coupling terms;
    packed_cores cores[MAX_ORDER]; /* unfolded along each mode, by whoever is about to use that mode */
    factor contracted[MAX_ORDER];  /* this block's term of Wₙ, from the tree; ll1 does without in its last mode */
    factor right[MAX_ORDER];       /* Mₙ, whose part for a term is Wₙᵣ conj(Uᵣ) */
    matrix others[MAX_ORDER];      /* Vₙ */
} btd_system;

/* Takes over the data's contractions. The model must stay where it is. */
MUST_CHECK tenfold_status btd_system_create(pool *owner, const dataset *data, const model *m, btd_system **result);
/* The same with the fit's data, model and ridge. */
MUST_CHECK tenfold_status btd_system_of_fit(pool *owner, const fit *f, btd_system **result);
/* To be called when a factor has changed. */
MUST_CHECK tenfold_status btd_system_refresh(btd_system *s, int mode);
/* Computes Wₙ, Mₙ and Vₙ from s->cores[mode]. */
MUST_CHECK tenfold_status btd_system_build(btd_system *s, int mode);
/* X ×ₙ Aₙᵣᴴ over all modes, for each term, from the Wₙ of the mode along which `result` is unfolded. */
MUST_CHECK tenfold_status btd_system_project(const btd_system *s, packed_cores result);
/* The sums for fit_estimate, from a mode that was built for the present factors of the other modes. */
MUST_CHECK tenfold_status btd_system_overlap(const btd_system *s, int mode, overlap *sums);

/* The cost of a method on such a system that holds so many copies of the model. Unless it `alternates`, all the factors
 * change at once. */
method_cost btd_system_cost(const job_share *share, const model_size *size, bool alternates, int copies);
