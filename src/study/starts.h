/* A fit's starts as trials of their own. Whatever returns a status is collective. */
#pragma once

#include "study/study.h"

/* The best of one size's outcomes. */
typedef struct best_start {
    const outcome *best;
    int64_t count;    /* none counts after one that reaches the target error */
    double *matches;  /* of each with the best; NULL for one start, and for Tucker */
    double agreement; /* that of the second best, or NaN */
} best_start;

/* Writes the trials of the whole view for one size, and returns their count. `trials` may be NULL. Local. */
int64_t list_starts(const study *s, model_size size, trial *trials);
MUST_CHECK tenfold_status find_best_start(pool *owner, int64_t count, const outcome *outcomes, best_start *result);

/* Whether a run's starts are many and its fits small, so that they are best made side by side. Local. */
bool starts_suit_study(const run *r);
/* Solves the run so. */
MUST_CHECK tenfold_status solve_by_starts(run *r);
