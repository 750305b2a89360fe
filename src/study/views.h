/* The views of a workplace's data that trials fit. Whatever returns a status is collective. */
#pragma once

#include "solve/driver/fit.h"
#include "solve/search/compress.h"

/* A team's copy of what trials need, which is the run's own or a worker's. */
typedef struct workplace {
    dataset *data;
    const weighting *weights;
    const scaling *scaling;      /* that the data has had, or NULL */
    const starting_point *given; /* or NULL */
    const monitor *monitor;
    pool memory;
    misfit *whole_misfit;
    shared_compression shared;
    const run *current; /* that is being solved, or NULL */
} workplace;

typedef struct view {
    dataset *data;
    const weighting *weights;
} view;

/* For each tensor, a scaling for a fold to find by its own statistics, or NULL if the data have had none that needs it.
 * Local. */
MUST_CHECK tenfold_status fold_scalings_create(pool *owner, const workplace *at, const plan *job, scaling ***result);

/* The entries outside a fold, which complete those scalings; or with `keeps_fold` those inside it, under them. */
MUST_CHECK tenfold_status view_at_fold(pool *owner, const workplace *at, const plan *job, int64_t fold, bool keeps_fold,
                                       scaling *const *by, view *result);

/* Of the plan's split mode. In data of several parts the other half is blanked, since their structure must hold. */
MUST_CHECK tenfold_status view_of_half(pool *owner, const workplace *at, const plan *job, int parity, view *result);
bool halves_keep_shape(const plan *job);

/* Each slice counts as often as it was drawn. For plain least squares that is done by scaling it, and then the start's
 * row too. */
MUST_CHECK tenfold_status view_of_resample(pool *owner, const workplace *at, const plan *job, int64_t number,
                                           const model *start, view *result);

/* Whether a resample of such a plan needs weights. Local. */
bool resample_is_weighted(const plan *job);
