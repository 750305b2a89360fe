/* A fit: a model of a run's data, its error, and the method that improves it. Whatever returns a status is collective.
 */
#pragma once

#include "dist/routine.h"
#include "solve/driver/run.h"

/* A model, and how far it has come. Errors are relative to the norm of the data. */
typedef struct fit {
    run *run;
    model model;
    const void *settings; /* the solver's, for its method */
    void *state;          /* the method's own */

    /* What a checkpoint holds of it. A step sets the error, usually by fit_estimate, and those of the next three that
     * it has. The others are the driver's. */
    union {
        struct {
            double error;
            double penalty;           /* what constraints add to the squared error */
            double change;            /* of the factors, relatively; left NaN, the driver finds it where it is needed */
            double is_finished;       /* by a rule of the method's own */
            double streak;            /* steps since the momentum was last dropped */
            double leap_failed;       /* see momentum.c */
            double earlier_objective; /* NaN where it cannot be compared with the present one */
            double uncertainty;       /* of the squared error */
            double measures_exactly;
        };
        double record[9];
    };

    model before, earlier; /* ahead of the present step, and of the one before it */
    routine *plain_step, *step_with_momentum;
    bool is_restored; /* from a checkpoint's state */
    series history;
    int64_t resumed_from;
    const char *stop; /* the summary's word for the rule that ended it */
    const struct method *method;
} fit;

typedef struct method {
    const char *name;
    /* Makes f->state in on->owner, and keeps in the section what the steps carry along beside the model. It must leave
     * a restored model as it is. If NULL, `refresh` does. */
    tenfold_status (*begin)(fit *f, const section *on);
    tenfold_status (*step)(fit *f);

    /* The rest may be NULL. An alternating method has `refresh`, which takes note of a model that was changed from
     * outside. It then gets momentum: on the model if it can `extrapolate` it, and otherwise on gaps that are filled.
     */
    tenfold_status (*refresh)(fit *f);
    tenfold_status (*extrapolate)(fit *f, double momentum);
    tenfold_status (*review)(fit *f); /* after each iteration; it announces no work */
    const char *divergence;           /* the message if the error stops being finite */
    bool shows_loss;
} method;

/* The better of the best fit and the current one, or else the draft; NULL if there is none yet. */
fit *run_leader(const run *r);

/* The leader's model as the user gets it, in normal form and the tensor's units; before there is one, a model of
 * zeros of the plan's size. */
MUST_CHECK tenfold_status run_final_model(pool *owner, const run *r, model *result);

/* What the stop rules and the choice among fits go by. */
double fit_objective(const fit *f);

/* The sums that give the error for free, the same on every process. */
typedef struct overlap {
    double inner;        /* Re ⟨X, model⟩ */
    double squares;      /* ‖model‖² */
    double term_squares; /* Σ ‖term‖², which is larger where terms cancel */
} overlap;

/* Sets the error from ‖X‖² − 2 inner + squares, or measures it where that has too few digits or entries are missing. */
MUST_CHECK tenfold_status fit_estimate(fit *f, overlap sums);
/* Sets the error from the residual itself, which costs a pass over the tensor. */
MUST_CHECK tenfold_status fit_measure(fit *f);
/* The error of any model, by such a pass that leaves the gaps as they are. */
MUST_CHECK tenfold_status run_measure(const run *r, const model *m, double *error);
/* Makes sure of all the digits of the error that are shown. It is never stopped. */
MUST_CHECK tenfold_status fit_confirm(fit *f);
/* The same for the leader of a run that is over. A draft that is worse than no model, as one may be that was only just
 * forced into its constraints, is scaled down to where it fits best. */
MUST_CHECK tenfold_status run_confirm_leader(run *r);
