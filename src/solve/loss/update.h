/* The update of one factor under a misfit, and the objective. Whatever returns a status is collective.
 *
 * A CP model's columns keep any lengths from sweep to sweep, so that momentum can compare them. The equations are posed
 * in b, the factor with the terms' norms in it, against a design of unit columns. */
#pragma once

#include "solve/constraints/penalties.h"
#include "solve/loss/newton.h"
#include "solve/loss/shrinkage.h"

typedef struct updater {
    const fit *fit;
    column_sizes sizes;
    penalties penalties;
    shrinkage shrinks;               /* at the latest measurement */
    factor slice_weights[MAX_ORDER]; /* see cores.h */
    bool multiplies;                 /* a positive model takes multiplicative steps wherever it can */
    bool needs_pairs;
    double damping, sample_doublings; /* which a sweep that has failed raises */
} updater;

/* One mode's equations, from this process's entries. They must stay where they are. */
typedef struct equations {
    model view;
    row_request asked;
    row_sums sums;
} equations;

typedef struct measurement {
    misfit_totals misfit;
    double objective; /* the deviance with all penalties */
} measurement;

MUST_CHECK tenfold_status updater_create(pool *owner, const fit *f, updater *result);
/* To be called when a factor has changed. */
MUST_CHECK tenfold_status updater_refresh(updater *u, int mode);

/* A pass. Unless `found` is NULL, it measures the model too. */
MUST_CHECK tenfold_status updater_pose(pool *owner, updater *u, int mode, equations *result, measurement *found);
/* A pass that only measures. */
MUST_CHECK tenfold_status updater_measure(updater *u, measurement *found);

/* Sums the equations over the processes, adds the prior, and gives the rules of a step. */
MUST_CHECK tenfold_status updater_complete(pool *owner, const updater *u, equations *posed, step_rules *rules);

/* What a column of a CP factor is multiplied by in b. Local. */
double updater_length(const updater *u, int mode, int64_t r);

/* Completes them and improves their factor, or if that is fixed the weights, and uses them up. */
MUST_CHECK tenfold_status updater_solve(const updater *u, equations *posed);

/* What a mode's equations have of H, for so many entries in all. Local. */
curvature_form curvature_form_for(const plan *job, int mode, int64_t rank, double entries);
