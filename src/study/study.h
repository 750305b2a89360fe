/* A study: many trials on a run's data, whose outcomes its checkpoint keeps.
 *
 * Where each thread can have a copy of the tensor, the trials run side by side. Otherwise all the processes make each
 * in turn. Whatever returns a status is collective. */
#pragma once

#include "study/records.h"

typedef struct study {
    run *run;
    plan *job; /* the run's, which the study's maker may change between calls */
    section on;
    series records;
    int threads; /* that make trials side by side, or 0 */
    workplace *places;
    double shown_objective; /* of the provisional model that it has given the run */
} study;

/* For about so many trials. `given`, which may be NULL, is the start on the run's layout. The study lasts as long as
 * the run, and its workplaces as long as `owner`. */
MUST_CHECK tenfold_status study_open(pool *owner, run *r, const char *name, int64_t trials, const starting_point *given,
                                     study **result);
/* The processes times the threads that make trials. */
int64_t study_workers(const study *s);
/* Whether a fit's starts are trials of their own. With gaps, or a parameter to be found, they have a choice in common.
 */
bool study_splits_starts(const study *s);

/* Makes those that the checkpoint lacks. The outcomes' models are on the run's layout. It may return RUN_STOPPED. */
MUST_CHECK tenfold_status study_fit(pool *owner, study *s, int64_t count, const trial *trials, outcome **outcomes);
/* Makes an outcome of the whole view the run's best fit. */
MUST_CHECK tenfold_status study_adopt(study *s, const outcome *chosen);

/* Whether a tensor is so small that a fit gains little from several threads or processes. Local. */
bool data_is_small(const dataset *data);
