/* What each command's solver provides. */
#pragma once

#include "solve/driver/method.h"

/* A value of the option "method". Among the rows with one word, a problem gets the first that can take it. */
typedef struct method_row {
    const char *word;
    const method *method;
} method_row;

typedef struct solver {
    const method_row *methods;       /* up to a row of zeros */
    const char *inits, *constraints; /* the words that it takes, with spaces between */

    /* Gives the plan its model's size and its method, and refuses what the solver cannot honour. Local. */
    tenfold_status (*complete_plan)(pool *owner, plan *job);
    /* Leaves its result in r->best. Collective. */
    tenfold_status (*solve)(run *r);

    /* The workspace of the whole run, and the work of one iteration. */
    cost (*cost)(const job_share *share, const plan *job);
    /* The passes over a streamed tensor from the start to the answer, with so many iterations in each fit. */
    double (*passes)(const job_share *share, const plan *job, int64_t iterations);
    int usual_iterations; /* that confirm the default route's start */

    /* To be raised with any change to what the solver keeps in its sections, or to what that means. */
    int state_version;
} solver;

/* Its distinct words for the option "method", from index 0; NULL past the last. */
const char *solver_method_word(const solver *chosen, int index);
/* Sets the plan's method. Refuses a word for "method" or "init" that the solver lacks, and an option that the method
 * cannot take. All here is local. */
MUST_CHECK tenfold_status plan_choose_method(plan *job);
/* The method of the plan's word that takes all of `needs`, or NULL. */
const method *plan_method_for(const plan *job, unsigned needs);
/* The one for the run's data. */
MUST_CHECK tenfold_status run_choose_method(const run *r, const method **result);

/* What so many fits hold beside their models. They all stay to the run's end. */
static inline double method_bytes(const plan *job, method_cost own, double fits) {
    return own.state_bytes * (job->checkpoint ? fits : 1) + own.scratch_bytes;
}

/* The plan of a fit of another size, with a plain one of its own if it has any. */
MUST_CHECK tenfold_status plan_resized(pool *owner, const plan *job, model_size size, plan **result);
