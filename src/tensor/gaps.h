/* Where a dataset's missing entries lie. Both calls are collective, and need a dataset that has some. */
#pragma once

#include "tensor/dataset.h"

/* The missing entries in each slice of a mode, the same on every process. */
MUST_CHECK tenfold_status gaps_by_slice(const dataset *data, int mode, double *counts);
/* Makes zero, in every slice of `x` along the mode, the entries that are observed in one slice of the data. The dense
 * `x` has the data's layout and order, but for the mode's length. */
MUST_CHECK tenfold_status gaps_keep_alone(const dataset *data, int mode, int64_t slice, const tensor *x);
