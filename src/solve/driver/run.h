/* A run: one problem, the user's plan, and the fits that solvers make of it. Everything here is collective. */
#pragma once

#include "model/intervals.h"
#include "model/normal_form.h"
#include "solve/driver/plan.h"
#include "solve/driver/start.h"

/* What run_pause, or any call that announces work (dist/work.h), returns on every process when the run must stop. It
 * unwinds a solver as a failure would, as far as job/decompose.c, which saves the sections. So a solver changes what
 * is in a section only after a step's last such call. */
#define RUN_STOPPED ((tenfold_status)3)

/* Shows the progress of the user's run and of those that prepare its fits, and may stop them. */
typedef struct monitor {
    tenfold_status (*pause)(void *context, const char *phase); /* see run_pause */
    void *context;
    const struct run *run; /* the user's */
    bool is_asked_to_stop;
} monitor;

typedef struct run {
    team *team;
    problem problem;
    const starting_point *given; /* the start of the first fit of its size, or NULL */
    const plan *plan;
    stop_rules rules;
    section section;                   /* whose owner lasts as long as the run */
    const monitor *monitor;            /* NULL in an inner run */
    struct shared_compression *shared; /* with other runs on the same complete data, or NULL */
    int64_t fits_done, fits_in_all;    /* of a study that is under way, for the progress */
    const model *guess;                /* of the missing entries, once there is one */

    /* What the solver leaves. */
    struct fit *best;        /* of those that have ended */
    struct fit *current;     /* the one that is iterating, or NULL */
    struct fit *provisional; /* stands in until either has a result; its error is not known */
    form_limits limits;
    intervals *intervals; /* of the best fit in its final form, or NULL */
    json_t *summary;      /* the solver's own keys and warnings; an inner run's are dropped */
} run;

stop_rules stop_rules_of(const tenfold_options *options);

/* A run with no progress, time limit or checkpoint. A solver makes such an inner run for a brief job, as on a
 * compressed tensor; it may be on the solo team. A NULL plan stands for the defaults. */
MUST_CHECK tenfold_status run_create(pool *owner, problem posed, const plan *job, stop_rules rules, run **result);
/* A run for a fit that only prepares those of `r`, whose sections and monitor it shares. */
run run_preparing(const run *r, problem posed, stop_rules rules);

/* To be called after a long phase has been computed and put in the section, and not when it was restored from there.
 * Shows the phase, saves a checkpoint if one is due, and may return RUN_STOPPED. With a monitor, it ends with an
 * agreement. */
MUST_CHECK tenfold_status run_pause(run *r, const char *phase);
/* Whether this run prepares one that was asked to stop, and that goes on only for want of a model. */
bool run_is_overdue(const run *r);

/* Random numbers for one start. */
random_key run_key(const run *r, const char *purpose, int64_t start);
