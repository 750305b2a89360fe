/* Where a fit begins. */
#pragma once

#include "data/dataset.h"
#include "solve/driver/section.h"

typedef struct starting_point {
    model model;    /* on the data's layout and in its units */
    series history; /* the errors that led to it, which the fit takes over */

    bool has_filled_gaps; /* the gaps hold a guess that the first step is to use, in place of the model's values */
    double gap_error;     /* that guess's error on the observed entries, for a method that asks */
    bool is_contracted;   /* the data has these factors in use, with a pass that the first sweep can take over */
    double *damping;      /* if set, Gauss-Newton begins with that, unless it is 0, and leaves its last one there */
} starting_point;

/* Refuses a model that is not of this size, and otherwise gives a copy for the data. NULL selects all of it.
 * Collective. */
MUST_CHECK tenfold_status start_for_data(pool *owner, const model *given, const selection *s, const model_size *size,
                                         const dataset *data, model *result);
