/* A stage's attempts, side by side.
 *
 * The result is that of making them in turn. The one whose turn it is, the head, runs on one process, and the next ones
 * run ahead on others. Results are taken in order. What ran ahead is dropped if the stage ends before its turn, and
 * begun again if the best model that it built on has changed.
 *
 * The processes synchronise after every few milliseconds of counted work, in the polls of their attempts, and tell each
 * other how those stand. So the head never waits for another attempt to end, and a model is sent only when it is of
 * use. */
#pragma once

#include "solve/search/attempt.h"

enum { MOST_ATTEMPTS = 24 };

/* Whether this process makes attempts, and so needs the stage's data. */
bool attempts_use_this_process(const stage *s);

/* Makes attempts until the stage ends. `best`, on the layout of the stage's data and in on->owner, holds what the
 * first attempt may build on. `m`, on the run's layout, gets the best result, prepared, and is the run's provisional
 * model meanwhile. The section keeps the results that were taken and the head's latest batch. Pauses the run, and may
 * return RUN_STOPPED. `result`, unless NULL, receives the best one's squares and verdict. Collective. */
MUST_CHECK tenfold_status attempts_run_in_parallel(const stage *s, const section *on, const model *best, const model *m,
                                                   progress *result);
