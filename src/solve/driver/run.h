/* A run: one tensor, the user's plan, and the fits that solvers make of it. Everything here is collective. */
#pragma once

#include "data/dataset.h"
#include "model/normal_form.h"
#include "solve/driver/plan.h"
#include "solve/driver/section.h"

/* What run_pause, or any call that announces work (dist/work.h), returns on every process when the run must stop. It
 * unwinds a solver as a failure would, as far as job/decompose.c, which saves the sections. So a solver changes what
 * is in a section only after a step's last such call. */
#define RUN_STOPPED ((tenfold_status)3)

/* What looks on at the user's run, and at those that prepare its fits. */
typedef struct overseer {
    tenfold_status (*pause)(void *context, const char *phase); /* see run_pause */
    void *context;
    const struct run *run; /* the user's */
    bool is_asked_to_stop;
} overseer;

typedef struct run {
    team *team;
    const plan *plan;
    dataset *data;
    stop_rules rules;
    section section; /* whose owner lasts as long as the run */

    const model *start;      /* the user's or an older checkpoint's, on the data's layout and in its units; or NULL */
    series start_history;    /* the errors that led to that start, which the next fit takes over */
    const model *guess;      /* of the missing entries, once there is one */
    bool holds_guess;        /* the gaps have its values, which the next fit's first step is to use */
    bool factors_are_in_use; /* the data has the next fit's, with a pass that the first sweep can use */
    double *damping;         /* if set, Gauss-Newton carries its damping there from fit to fit; 0 at first */

    /* What the solver leaves. */
    struct fit *best;    /* of those that have ended */
    struct fit *current; /* the one that is iterating, or NULL */
    struct fit *draft;   /* stands in until either has a result; its error is not known */
    form_limits limits;
    json_t *summary; /* the solver's own keys and warnings; an inner run's are dropped */

    const overseer *overseer; /* NULL in an inner run */
} run;

stop_rules stop_rules_of(const tenfold_options *options);

/* A run with no progress, time limit or checkpoint. A solver makes such an inner run for a brief job, as on a
 * compressed tensor; it may be on the solo team. A NULL plan stands for the defaults. */
MUST_CHECK tenfold_status run_create(pool *owner, dataset *data, const plan *job, stop_rules rules, run **result);
/* A run for a fit that only prepares those of `r`, whose data, sections and overseer it shares. */
run run_preparing(const run *r, stop_rules rules);

/* To be called after a long phase has been computed and put in the section, and not when it was restored from there.
 * Shows the phase, saves a checkpoint if one is due, and may return RUN_STOPPED. With an overseer, it ends with an
 * agreement. */
MUST_CHECK tenfold_status run_pause(run *r, const char *phase);
/* Whether this run prepares one that was asked to stop, and that goes on only for want of a model. */
bool run_is_overdue(const run *r);

/* Random numbers for one start. */
random_key run_key(const run *r, const char *purpose, int64_t start);
