/* What looks on while a run goes: the progress callback, the time limit and the checkpoint. */
#pragma once

#include "solve/checkpoint/checkpoint.h"
#include "solve/driver/fit.h"

typedef struct observer {
    tenfold_progress_callback callback; /* may be NULL */
    void *user_data;
} observer;

typedef struct watch {
    observer observer;
    monitor hooks;
    run *run;
    checkpoint *checkpoint;             /* NULL if there is none */
    const char *phase;                  /* the latest */
    double began, last_look, last_save; /* by the clock */
    double longest_wait, longest_save;  /* between looks, and for a save */
    bool has_advanced;                  /* the sections hold more than they did at the beginning */
    stop_reason wish;                   /* STOP_SIGNAL or STOP_TIME_LIMIT, once either has asked the run to stop */
    stop_reason stop;                   /* the same, once it has stopped */
} watch;

/* All are collective. This one is called before the solver: it opens the checkpoint, has the team's polls come here
 * for as long as the run lasts, and may return RUN_STOPPED at once. */
MUST_CHECK tenfold_status watch_begin(watch *w, run *r);
/* After the solver has ended or was stopped: saves the checkpoint, and tells of a stop in the summary. */
MUST_CHECK tenfold_status watch_end(watch *w);
