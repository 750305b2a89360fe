/* A fit: a model of a run's data, its error, and the method that improves it. Whatever returns a status is collective.
 */
#pragma once

#include "dist/routine.h"
#include "solve/driver/method.h"
#include "solve/driver/prior.h"

typedef enum stop_reason {
    STOP_NOT_YET,
    STOP_TARGET_ERROR,
    STOP_TOL,
    STOP_STEP_TOL,
    STOP_MAX_ITERS,
    STOP_MAX_WORK,
    STOP_DIRECT, /* the method does not iterate */
    STOP_SIGNAL,
    STOP_TIME_LIMIT
} stop_reason;

/* The summary's word; NULL for STOP_NOT_YET. */
const char *stop_reason_name(stop_reason reason);

enum { RECORD_LENGTH = 11 };

/* A model, and how far it has come. */
typedef struct fit {
    run *run;
    dataset *data; /* the problem's, or its own blend of that with the prior's centre */
    prior_strength prior;
    const method *method;
    starting_point start;
    model model;
    void *state; /* the method's own */
    bool leaves_gaps_out;

    /* What a checkpoint holds of it. */
    union {
        struct {
            /* A step sets these. */
            double error;       /* ‖X − model‖ / ‖X‖, over the observed entries */
            double penalty;     /* the constraints', relative to ‖X‖² */
            double change;      /* ‖factors − those before‖ / ‖factors‖; if left NaN, the driver finds it */
            double is_finished; /* by a rule of the method's own */
            /* The driver keeps these. */
            double departure;             /* the q of prior.h */
            double prior_penalty;         /* relative to ‖X‖² */
            double streak;                /* steps since the momentum was last dropped */
            double overrelaxation_failed; /* see momentum.c */
            double earlier_objective;     /* NaN where it cannot be compared with the present one */
            double uncertainty;           /* of the squared error */
            double measures_exactly;
        };
        double record[RECORD_LENGTH];
    };

    /* Under a misfit, `begin` and each step set these. The error is then only a report. */
    double deviance, objective;
    series deviances;
    double deviance_spread; /* see misfit_totals */

    model before, earlier; /* ahead of the present step, and of the one before it */
    routine *plain_step, *step_with_momentum;
    bool is_diagnosed; /* the run's summary has the warnings about it already */
    bool is_restored;  /* from a checkpoint's state */
    series history;
    int64_t resumed_from;
    stop_reason stop;
} fit;

/* One that has not been measured. Local. */
fit fit_of(run *r, const model *m);

/* Whether measuring the model writes its values into the gaps. Local. */
static inline bool fit_fills_gaps(const fit *f) {
    return f->data->missing > 0 && !f->leaves_gaps_out;
}

/* The better of the best fit and the current one, or else the provisional one; NULL if there is none yet. */
fit *run_leader(const run *r);

/* What its models have beside their terms. Local. */
model_extras run_extras(const run *r);
/* The leader's model as the user gets it, in normal form and the tensor's units; before there is one, a model of
 * zeros of the plan's size. */
MUST_CHECK tenfold_status run_final_model(pool *owner, const run *r, model *result);

/* The μ of prior.h at the latest measurement. */
double fit_pull(const fit *f);
/* The objective's gradient over that of least squares on f->data. A method divides other penalties by it. */
double fit_data_weight(const fit *f);
/* The part of f->data that does not follow the model: the observed share, and what the prior adds. */
double fit_known_share(const fit *f);
/* Brings f->data up to date with the fit's record. Local. */
void fit_blend_data(const fit *f);

/* √(error² + the penalties), or the like of that under a misfit, by which the stop rules and the choice among fits go.
 */
double fit_objective(const fit *f);

/* The sums that give the error for free, the same on every process. */
typedef struct overlap {
    double inner;        /* Re ⟨X, model⟩ */
    double squares;      /* ‖model‖² */
    double term_squares; /* Σ ‖term‖², which is larger where terms cancel */
} overlap;

/* Sets the error from ‖X‖² − 2 inner + squares, or measures it where that has too few digits, or under gaps that
 * are filled or a prior. */
MUST_CHECK tenfold_status fit_estimate(fit *f, overlap sums);
/* Sets the error and the prior's penalty from the residual itself, which costs a pass over the tensor. */
MUST_CHECK tenfold_status fit_measure(fit *f);
/* Sets the prior's penalty, given the error. */
MUST_CHECK tenfold_status fit_measure_prior(fit *f);
/* The error of any model, by such a pass that leaves the gaps as they are. */
MUST_CHECK tenfold_status run_measure(const run *r, const model *m, double *error);
/* Makes sure of all the digits of the error that are shown. It is never stopped. */
MUST_CHECK tenfold_status fit_confirm(fit *f);
/* The same for the leader of a run that is over. A provisional model can be worse than none, if it was only just forced
 * into its constraints. It is then scaled down to where it fits best. */
MUST_CHECK tenfold_status run_confirm_leader(run *r);
