/* Unimodal regression: the nearest sequence that rises to one peak and then falls. It takes linear time, by isotonic
 * regressions of all the prefixes and all the suffixes (Stout, "Unimodal regression via prefix isotonic regression",
 * 2008). */
#pragma once

#include <stdbool.h>

#include "base/pool.h"

typedef struct unimodal_problem {
    int64_t count;
    double *values, *weights; /* the latter are positive */
    bool nonneg;

    /* Workspace. */
    struct level_run *runs;
    double *gains;
} unimodal_problem;

/* With weights of 1. */
MUST_CHECK tenfold_status unimodal_create(pool *owner, int64_t count, bool nonneg, unimodal_problem *result);
/* Overwrites the values y with the x that minimises Σ wᵢ (xᵢ − yᵢ)². Returns Σ wᵢ xᵢ², which is larger the better x
 * fits. */
double unimodal_fit(const unimodal_problem *p);
