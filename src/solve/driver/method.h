/* A method: an algorithm, with what it can take, how it treats gaps and what it costs. Each has a file of its own, and
 * a row in its solver's table. Whatever returns a status is collective. */
#pragma once

#include "solve/cost/share.h"
#include "solve/driver/run.h"

struct fit;
struct truncation;

enum {
    TAKES_CONSTRAINTS = 1,
    TAKES_GAPS = 2,
    TAKES_LEARNING_RATE = 4,
    /* Its steps allow for the observed share p. A sweep over filled gaps closes only p of the way to the answer. */
    SUITS_FEW_ENTRIES = 8,
};

/* For one process. */
typedef struct method_cost {
    cost iteration;
    double state_bytes;   /* which a checkpoint keeps for every fit */
    double scratch_bytes; /* of one fit at a time, beside the iteration's workspace */
} method_cost;

typedef struct method {
    const char *name;
    unsigned takes;
    method_cost (*cost)(const job_share *share, const plan *job, const model_size *size);

    /* Turns any model into one that meets the problem's constraints, in the form that `begin` needs. */
    tenfold_status (*prepare)(const run *r, const model *m);
    bool takes_start_raw; /* the user's is not prepared */

    /* Makes f->state in on->owner, and keeps in the section what the steps carry along beside the model. It must leave
     * a restored model as it is. If NULL, `refresh` does. */
    tenfold_status (*begin)(struct fit *f, const section *on);
    /* Improves f->model, and sets f->error by fit_estimate or fit_measure. */
    tenfold_status (*step)(struct fit *f);

    /* The rest may be NULL. Gaps are refilled from the model whenever it is measured, unless this says that the fit's
     * equations leave them out. They then hold zeros. */
    tenfold_status (*leaves_gaps_out)(const struct fit *f, bool *result);
    /* An alternating method has `refresh`, which takes note of a model that was changed from outside. It then gets
     * momentum: on the model if it can `extrapolate` it, and otherwise on gaps that are filled. */
    tenfold_status (*refresh)(struct fit *f);
    tenfold_status (*extrapolate)(struct fit *f, double momentum);
    tenfold_status (*review)(struct fit *f); /* after each iteration; it announces no work */
    const char *divergence;                  /* the advice if the error stops being finite */
    bool shows_loss;

    /* A direct method has this in place of `prepare`, `begin` and `step`: see tucker/hosvd.h. */
    tenfold_status (*direct)(pool *owner, run *r, const section *on, const struct truncation *goal, model *result,
                             double *spent);
    const char *needs_slabs; /* its option, if it cannot work on a list of entries */
} method;

static inline bool method_alternates(const method *how) {
    return how->refresh != NULL;
}

/* A model that is found by accuracy is improved at its ranks only if the user names a method or a stop rule. */
static inline bool plan_iterates(const plan *job) {
    return !job->method->direct && (!job->by_accuracy || !job->is_auto || job->given_rule);
}
