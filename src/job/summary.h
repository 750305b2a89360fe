/* Summaries, as JSON objects. */
#pragma once

#include "solve/driver/fit.h"

/* The final model `m`, its fit and the solver's own keys: all but the times. `interruption` is what
 * stopped the run before its rules did, if anything. Collective. */
MUST_CHECK tenfold_status summarise_run(pool *owner, const run *r, const model *m, stop_reason interruption,
                                        json_t **summary);
/* What a model file records of its making. */
MUST_CHECK tenfold_status summary_as_meta(pool *owner, const json_t *description, const tenfold_options *options,
                                          json_t *summary, json_t **meta);
