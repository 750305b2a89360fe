/* Which slices of a mode stand out, by their residuals or by their leverage on the model. */
#pragma once

#include <jansson.h>

#include "model/assess.h"

/* Adds "by", "slice_errors", "slice_residuals", "leverage" and "outliers" for the assessment's mode, and its "labels"
 * if `names` has them. The assessment's sums are of the tensor over 2^exponent. Collective. */
MUST_CHECK tenfold_status summarise_influence(json_t *summary, const model *m, const json_t *names,
                                              const assessment *found, int exponent);
