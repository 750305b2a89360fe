/* Which slices of a mode stand out, by their residuals or by their leverage on the model. */
#pragma once

#include <jansson.h>

#include "model/assess.h"

/* The samples that a model was fitted to, by which new ones are judged. */
typedef struct reference {
    const factor *scores;
    double mean; /* of their squared residuals, or under a loss of their deviances; NaN if it is not known */
} reference;

/* Adds "by", "slice_errors", "slice_residuals", "slice_mean_squares", "leverage" and "outliers" for the assessment's
 * mode, which has those rows of the model, and its "labels" unless they are NULL. The assessment's sums are of the
 * tensor over 2^exponent. `trained` is NULL where those are the model's own samples. Collective. */
MUST_CHECK tenfold_status summarise_influence(json_t *summary, const model *m, const pick *rows, const json_t *labels,
                                              const assessment *found, int exponent, const reference *trained);
