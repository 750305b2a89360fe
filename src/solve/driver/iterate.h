/* The iteration driver: stop rules, momentum, history, progress and checkpoints for every method. All is collective. */
#pragma once

#include "solve/driver/fit.h"

/* Improves the start's model in place until a stop rule holds, and offers the result to the run. The section must be
 * this fit's alone, and both it and the model must last as long as the run. `result` may be NULL. */
MUST_CHECK tenfold_status iterate(run *r, const section *on, const method *how, starting_point start,
                                  const fit **result);
/* Whether iterate will take the model from a checkpoint, so that it needs no start. */
bool fit_is_saved(const section *on);

static inline starting_point start_at(const model *m) {
    return (starting_point){.model = *m};
}

/* Offers the run a start as its result. A NaN error is measured. */
MUST_CHECK tenfold_status fit_directly(run *r, starting_point start, double error);
/* Offers it a model to show if it is stopped before it has a better. The model may go on changing. */
MUST_CHECK tenfold_status run_set_provisional(run *r, const model *m);

/* The `prepare` of a method that takes a model in normal form. */
MUST_CHECK tenfold_status prepare_normal_form(const run *r, const model *m);
