/* A misfit: a real dataset under a loss and weights. It is the way to the entries for all that is not plain least
 * squares. Its numbers are in the dataset's units. Whatever returns a status is collective. */
#pragma once

#include "data/dataset.h"
#include "data/unlisted.h"
#include "model/loss.h"

typedef struct misfit {
    const dataset *data;
    loss loss;
    const weighting *weights; /* NULL for ones */

    /* Of the observed entries. */
    double mean, mean_weight;
    double level;    /* Σ x² / Σ |x|: the size of those that matter */
    double nonzeros; /* their count */
    bool are_whole;  /* numbers, in the user's units */

    /* The rest is for src/data alone. */
    double *listed_weights;
    zero_sample *zeros; /* that stand for too many unlisted ones, or NULL */
} misfit;

/* Takes a loss in the user's units. Refuses an entry that it cannot have, or that has no weight. It takes a pass, and
 * may return DATA_SURPRISED. */
MUST_CHECK tenfold_status misfit_create(pool *owner, const dataset *data, loss by, const weighting *weights,
                                        misfit **result);
/* Before a fit: draws the sample of zeros, if there are too many to go through in each pass. */
MUST_CHECK tenfold_status misfit_prepare(pool *owner, misfit *of, int64_t seed);

/* A deviance in the user's units. Local. */
static inline double misfit_for_user(const misfit *of, double deviance) {
    return deviance_shifted(of->loss, deviance, of->data->exponent);
}

/* The dense entries whose work a pass has. */
double misfit_pass_entries(const misfit *of);

/* One pass: this process's terms of the sums, before those over the processes that share the rows. The request's loss
 * is set here. */
MUST_CHECK tenfold_status misfit_sum_rows(pool *owner, const misfit *of, row_request asked, row_sums *result);

/* The same on every process. */
typedef struct misfit_totals {
    double deviance, squares;
    double spread; /* the deviance's standard error, if it is an estimate, and otherwise 0 */
} misfit_totals;

/* Of rows' fits. Whether they lack digits, or come from a sample, is for the caller to know. */
MUST_CHECK tenfold_status misfit_add_up(const factor *fits, misfit_totals *result);
/* The totals that a fit goes by. */
MUST_CHECK tenfold_status misfit_measure(const misfit *of, const model *m, misfit_totals *result);
/* Those for the user: exact wherever that takes a few seconds, and otherwise from samples that no fit has seen. `fits`,
 * unless NULL, receives them for each slice of the mode, on every process. */
MUST_CHECK tenfold_status misfit_assess(pool *owner, const misfit *of, const model *m, int mode, matrix *fits,
                                        misfit_totals *result);
