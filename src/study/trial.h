/* A trial: one of a study's many fits, of some size and to some view of the data. What it finds depends on nothing
 * else, so it may be made anywhere and at any time. */
#pragma once

#include "solve/driver/fit.h"
#include "study/views.h"

typedef enum view_kind {
    VIEW_WHOLE,
    VIEW_FOLD,    /* without the entries of that fold, which then judge the fit */
    VIEW_HALVES,  /* two fits, to the even and the odd indices of the split mode, which are then matched */
    VIEW_RESAMPLE /* of the resampled mode's indices, from the given start and in its order of components */
} view_kind;

enum { ALL_STARTS = -1 };

typedef struct trial {
    view_kind view;
    int64_t number; /* of the fold or the resample. Of the whole view, it only keeps two trials' records apart */
    model_size size;
    int64_t start; /* the number of the only one that it makes, or ALL_STARTS */
} trial;

enum { FINDING_COUNT = 20 };

/* Deviances and models are in the user's units. What does not apply is NaN, as is all if the view holds only zeros. */
typedef union findings {
    struct {
        double error, objective, penalty, deviance;
        double stop, is_unfinished; /* a stop_reason; and whether it was cut short from outside */
        double loss_parameter;
        double agreement, consistency, is_degenerate;
        double held_out_residual, held_out_norm, held_out_deviance;
        double match;         /* of the halves, or with the given start */
        double terms_at_odds; /* what the halves' match falls short of 1 by, in terms or columns */
        double empty_half;    /* the parity of one that holds only zeros */
        double keeps_order, keeps_phases, keeps_bases, fixes_phases; /* the model's form_limits */
    };
    double numbers[FINDING_COUNT];
} findings;

static inline form_limits limits_found(const findings *found) {
    return (form_limits){found->keeps_order != 0, (unsigned)found->keeps_phases, found->keeps_bases != 0,
                         found->fixes_phases != 0};
}

typedef struct outcome {
    findings found;
    series history, deviances;
    const char *notes; /* the solver's own keys and warnings, as JSON. These three are the whole view's */
    model *model;      /* of the whole view or a resample, and otherwise NULL */
} outcome;

/* `job` is the study's plan. The outcome's model is on the workplace's layout. A trial that is stopped returns
 * RUN_STOPPED, and has an outcome all the same if it got as far as a model of the whole view. Collective. */
MUST_CHECK tenfold_status trial_run(pool *owner, const section *on, workplace *at, const plan *job, const trial *t,
                                    outcome *result);
