/* Where a dataset's missing entries lie. All calls are collective, and need a dataset that has some. One pass serves
 * all the counts. */
#pragma once

#include "data/dataset.h"

/* Gives gaps that hold zeros the real part of the observed entries' mean. */
MUST_CHECK tenfold_status gaps_fill_with_mean(const dataset *data);

typedef struct slice_census {
    int64_t empty, first_empty; /* slices with no observed entry */
    int64_t thin;               /* those with some, but fewer than were `needed` */
    double observed;            /* the least share of any */
} slice_census;

MUST_CHECK tenfold_status gaps_census(dataset *data, int mode, int64_t needed, slice_census *result);
/* The observed entries in each slice of a mode, the same on every process. This one takes complete data too. */
MUST_CHECK tenfold_status gaps_count_observed(pool *owner, dataset *data, int mode, double **counts);

/* Whether a CP fit of that rank is quicker with data_observed_grams than with refilling the gaps. */
MUST_CHECK tenfold_status gaps_are_best_left_out(dataset *data, int64_t rank, bool *result);
/* The rest is for a dataset with slabs. The missing entries in each slice of a mode, the same on every process. They
 * last as long as the dataset. */
MUST_CHECK tenfold_status gaps_by_slice(dataset *data, int mode, const double **counts);
/* Whether the gaps lie as if each entry had been dropped on its own, and not in bands or fibres. It goes by a sample
 * that no grid or memory order affects. */
MUST_CHECK tenfold_status gaps_are_scattered(dataset *data, bool *result);
