/* One step for all the rows of a factor, from their slopes g and curvatures H. */
#pragma once

#include "model/row_sums.h"
#include "solve/driver/problem.h"

typedef struct step_rules {
    mode_constraint limit; /* whose weights are the next three */
    double l1, smooth;
    const double *ridge; /* for each column, or NULL */
    bool is_positive;    /* the model must not reach 0 where the data are above it */
    double curvature;    /* the size of H in a usual row */
    double damping;      /* the share by which H's diagonal is raised */
    bool frees_scales;   /* of step_scales, to be negative */
} step_rules;

/* Newton's step under the constraints, or where the sums have only H b, the multiplicative one. It overwrites the sums.
 * Collective. */
MUST_CHECK tenfold_status step_rows(const factor *b, curvature_form form, const row_sums *sums,
                                    const step_rules *rules);
/* The same for the columns' lengths alone. `scales` receives their ratios to the present ones. */
MUST_CHECK tenfold_status step_scales(const factor *b, const row_sums *sums, const step_rules *rules, double *scales);
