/* A run: one tensor, the user's options, and the fits that solvers make of it. Everything here is collective. */
#pragma once

#include "model/normal_form.h"
#include "solve/shelf.h"
#include "tensor/dataset.h"
#include "tensor/tree.h"

/* What run_pause, or any call that announces work (dist/work.h), returns on every process when the run must stop. It
 * unwinds a solver as a failure would, as far as solve/decompose.c, which saves the shelves. So a solver changes what
 * is on a shelf only after a step's last such call. */
#define RUN_STOPPED ((tenfold_status)3)

/* A rule of 0 is off, but for max_iterations. */
typedef struct stop_rules {
    int64_t max_iterations;
    double tol, target_error, step_tol;
    double max_work; /* what the team's counter may reach */
} stop_rules;

typedef struct run {
    team *team;
    const tenfold_options *options;
    dataset data;
    tree *tree; /* on data.x, for each fit in turn */
    stop_rules rules;
    shelf shelf; /* whose owner lasts as long as the run */

    const model *start;   /* the user's or an older checkpoint's, on the data's layout and in its units; or NULL */
    series start_history; /* the errors that led to that start, which the next fit takes over */
    const model *guess;   /* of the missing entries, once there is one */
    bool holds_guess;     /* the gaps have its values, which the next fit's first step is to use */
    bool tree_is_ready;   /* it has the next fit's model, with a pass that the first sweep can use */
    double *damping;      /* if set, Gauss-Newton carries its damping there from fit to fit; 0 at first */

    /* What the solver leaves. */
    struct fit *best;    /* of those that have ended */
    struct fit *current; /* the one that is iterating, or NULL */
    struct fit *draft;   /* stands in until either has a result; its error is not known */
    form_limits limits;
    json_t *summary; /* the solver's own keys and warnings; an inner run's are dropped */

    struct watch *watch; /* NULL in an inner run */
} run;

stop_rules stop_rules_of(const tenfold_options *options);

/* A run with no progress, time limit or checkpoint. A solver makes such an inner run for a brief job, as on a
 * compressed tensor; it may be on the solo team. `options` may be NULL. */
MUST_CHECK tenfold_status run_create(pool *owner, const dataset *data, const tenfold_options *options, stop_rules rules,
                                     run **result);
/* A run for a fit that only prepares those of `r`, whose data, tree, shelves and watch it shares. */
run run_preparing(const run *r, stop_rules rules);

/* To be called after a long phase has been computed and put on the shelf, and not when it was restored from there.
 * Shows the phase, saves a checkpoint if one is due, and may return RUN_STOPPED. */
MUST_CHECK tenfold_status run_pause(run *r, const char *phase);
/* Whether this run prepares one that was asked to stop, and that goes on only for want of a model. */
bool run_is_overdue(const run *r);

/* Has the root do a job on its solo team. The others wait, and join in whenever it polls. */
MUST_CHECK tenfold_status run_on_root(run *r, tenfold_status (*job)(void *context), void *context);

/* The better of the best fit and the current one, or else the draft; NULL if there is none yet. */
struct fit *run_leader(const run *r);

/* The leader's model as the user gets it, in normal form and the tensor's units; before there is one, a model of
 * zeros of size `otherwise`. */
MUST_CHECK tenfold_status run_final_model(pool *owner, const run *r, const model_size *otherwise, model *result);

/* Random numbers for one start. */
random_key run_key(const run *r, const char *purpose, int64_t start);
