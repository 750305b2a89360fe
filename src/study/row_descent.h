/* Newton's method for each row of a factor by itself, with steps that are halved where they overshoot. So no sample's
 * scores depend on the others. All is collective. */
#pragma once

#include "data/misfit.h"
#include "solve/loss/newton.h"

typedef struct row_descent {
    const factor *rows;
    step_rules rules;
    bool is_quadratic; /* so one step is exact */
    /* Each row's deviance, slopes and pairs of curvatures at its present values. */
    tenfold_status (*sum)(pool *owner, const void *state, row_sums *sums);
    const void *state;
    /* Row i starts at the means, and is pulled there by pulls[i] times each column's precision. */
    const double *means, *precisions, *pulls;
} row_descent;

MUST_CHECK tenfold_status descend_rows(const row_descent *d);

/* Those sums for one tensor. */
MUST_CHECK tenfold_status sum_rows_of_samples(pool *owner, const misfit *of, const model *m, int mode, row_sums *sums);

/* Of trained scores, which are multiplied by the weights if there are any. A precision is the noise over a variance, as
 * for a normal prior. */
MUST_CHECK tenfold_status find_moments(pool *owner, const factor *scores, const double *weights, double noise,
                                       double **means, double **precisions);
