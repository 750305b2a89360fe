/* The iteration driver: stop rules, momentum, history, progress and checkpoints for every method. All is collective. */
#pragma once

#include "solve/driver/fit.h"

/* Improves `m` in place until a stop rule holds, and offers the result to the run. The section must be this fit's
 * alone, and both it and the model must last as long as the run. Missing entries hold the model's values after each
 * measurement, and before the first step unless they hold the guess. `result` may be NULL. */
MUST_CHECK tenfold_status iterate(run *r, const section *on, const method *how, const void *settings, const model *m,
                                  const fit **result);
/* Whether iterate will take the model from a checkpoint, so that it needs no start. */
bool fit_is_saved(const section *on);

/* Offers the run a model that took no iterations. A NaN error is measured. */
MUST_CHECK tenfold_status fit_directly(run *r, const model *m, double error);
/* Offers it one to show if it is stopped before it has a better. The model may go on changing. */
MUST_CHECK tenfold_status fit_draft(run *r, const model *m);
