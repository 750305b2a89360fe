/* Where a dataset's missing entries lie. All calls are collective, and need a dataset that has some. */
#pragma once

#include "tensor/dataset.h"

/* Gives gaps that hold zeros the real part of the observed entries' mean. */
MUST_CHECK tenfold_status gaps_fill_with_mean(const dataset *data);

typedef struct slice_census {
    int64_t empty, first_empty; /* slices with no observed entry */
    int64_t sparsest;           /* of the others */
    double observed;            /* that one's share */
} slice_census;

MUST_CHECK tenfold_status gaps_census(const dataset *data, int mode, slice_census *result);
/* The missing entries in each slice of a mode, the same on every process. */
MUST_CHECK tenfold_status gaps_by_slice(const dataset *data, int mode, double *counts);
/* Whether the gaps lie as if each entry had been dropped on its own, and not in bands or fibres. It goes by a sample
 * that no grid or memory order affects. */
MUST_CHECK tenfold_status gaps_are_scattered(const dataset *data, bool *result);
/* Makes zero, in every slice of `x` along the mode, the entries that are observed in one slice of the data. The dense
 * `x` has the data's layout and order, but for the mode's length. */
MUST_CHECK tenfold_status gaps_keep_alone(const dataset *data, int mode, int64_t slice, const tensor *x);
