/* Fitting around missing entries by filling them. */
#pragma once

#include "solve/iterate.h"

/* iterate, for an alternating method that takes the tensor as it finds it. Filling the missing entries with the model's
 * values is a gradient step on them, which is slow where they are many, so here it has Nesterov's momentum.
 * Collective. */
MUST_CHECK tenfold_status iterate_filling(run *r, const shelf *on, const method *how, const void *settings,
                                          const model *m, const fit **result);
