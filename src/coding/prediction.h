/* Predictive coding. Each entry is predicted from its decoded neighbours, by weights that are fitted to the field, and
 *
 *     level = round((entry − prediction) / step),  decoded entry = prediction + level × step.
 *
 * So no entry is off by more than half a step, and those that are not coded cost nothing. The arithmetic is on whole
 * numbers, so that every machine makes the same predictions. All is local. */
#pragma once

#include "coding/stencil.h"

typedef struct predictor {
    const field *x;
    double least, most;
    int64_t edges;
    stencil *stencils;
    double (*weights)[MOST_TAPS];
} predictor;

/* Fits the weights for about that step. Overwrites the free entries. */
MUST_CHECK tenfold_status predictor_create(pool *owner, const field *x, double step, predictor *result);
/* A level is rounded up from the fraction `threshold`. `squares` receives those of the errors. */
MUST_CHECK tenfold_status prediction_encode(const predictor *fitted, double step, double threshold, byte_writer *to,
                                            double *squares);
MUST_CHECK tenfold_status prediction_decode(byte_reader *from, const field *x);
