/* How a misfit compares with least squares, so that penalties and tolerances mean about the same under every loss. All
 * is local. */
#pragma once

#include "data/misfit.h"

typedef struct loss_scale {
    double norm;      /* of a fitted model over the observed entries */
    double curvature; /* of the weighted loss, at an entry that matters */
} loss_scale;

loss_scale loss_scale_of(const misfit *of);

/* What stands for ‖X‖². */
static inline double loss_scale_unit(loss_scale scale) {
    return scale.curvature * scale.norm * scale.norm;
}

/* The log-odds that a model is expected to reach. */
static const double USUAL_LOG_ODDS = 2;
