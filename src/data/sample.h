/* A dataset's observed entries, as a list. */
#pragma once

#include "data/dataset.h"

/* A dataset that is a list already is its own result. Any other gives a copy on its layout, of a random sample if it
 * has more than `most`. The sample favours the slices with few entries, and no grid affects it. Collective. */
MUST_CHECK tenfold_status dataset_of_observed(pool *owner, dataset *data, double most, dataset **result);
