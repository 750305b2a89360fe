/* A search on the data themselves, for problems that no compressed tensor stands for: the best of some rough fits. */
#pragma once

#include "solve/driver/iterate.h"

typedef struct rough_fits {
    /* Overwrites a model with the start of that number. It may raise `good_enough`. */
    tenfold_status (*make_start)(run *r, const void *state, int64_t number, const model *m, double *good_enough);
    const void *state;
    const method *method;
    stop_rules rules;
    double iteration_work;
} rough_fits;

/* They go on until the best minimum has been found several times, or for a few seconds; or for a fraction of one, if
 * the objective is good enough. Collective, and may return RUN_STOPPED. */
MUST_CHECK tenfold_status best_of_rough_fits(run *r, const section *outer, const rough_fits *how, const model *best);
