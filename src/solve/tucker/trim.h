/* Cutting a Tucker model further than a corner of its core allows. */
#pragma once

#include "model/model.h"

/* A corner is not the best model of its size. Sweeps on the small core of `oversampled` improve the corner `ranks`, and
 * what they gain buys another cut, for as long as that is smaller. The result leaves out at most `slack` of
 * `oversampled`. Collective. */
MUST_CHECK tenfold_status trim_model(pool *owner, const model *oversampled, double slack, const int64_t *ranks,
                                     model *result);
