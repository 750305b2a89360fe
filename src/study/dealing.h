/* Trials side by side, on every thread of every process, each with a workplace of its own.
 *
 * The processes synchronise at short intervals, each on its first thread and within that thread's trial. They then
 * exchange the records of what has finished, and those with idle threads are dealt the next trials. */
#pragma once

#include "study/records.h"

typedef struct dealt_work {
    run *run; /* the user's, which is paused at each synchronisation */
    const plan *job;
    int threads;
    workplace *places; /* one for each, on a team of its own */
    int64_t count;
    const trial *trials; /* the longest first */
    const double *keys;
    /* Takes the records that have come in, which are the same on every process. */
    tenfold_status (*receive)(void *context, const series *records);
    void *context;
} dealt_work;

/* It may return RUN_STOPPED. Collective. */
MUST_CHECK tenfold_status deal_trials(const dealt_work *work);
