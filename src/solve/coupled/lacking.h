/* A sample that some part lacks altogether says next to nothing of that part's private components, and would fit noise
 * with them. So its row is pulled toward the others' mean μ, as by a normal prior with their variance σ²:
 *
 *     noise × Σᵢ Σᵣ (aᵢᵣ − μᵣ)² / σᵣ².
 *
 * All but the first is local. */
#pragma once

#include "data/parts/ensemble.h"
#include "model/coupled.h"
#include "model/row_sums.h"

typedef struct lacking_rows {
    bool *is_lacking;         /* for each of the stacked rows */
    matrix means, precisions; /* with a row for each mode. The second has the noise in it */
} lacking_rows;

/* With none, unless the fit `shrinks`. */
MUST_CHECK tenfold_status lacking_find(pool *owner, const ensemble *all, int64_t rank, bool shrinks,
                                       lacking_rows *result);

/* Takes μ and σ from the factors. The noise is that of an entry, in the objective's units. */
void lacking_measure(const lacking_rows *pull, const coupled_factors *whole, double noise);
double lacking_penalty(const lacking_rows *pull, const coupled_factors *whole);

/* To the equations of a mode's factor times `lengths`. */
void lacking_add(const lacking_rows *pull, const coupled_factors *whole, int64_t mode, const double *lengths,
                 const row_sums *sums);
