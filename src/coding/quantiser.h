/* Between numbers and levels. A complex number has a level for each part. All is local. */
#pragma once

#include <math.h>

#include "linalg/block.h"

/* Level 0 stands for 0, level ±1 for ±one × step, and any other for ±(|level| + shift) × step. */
typedef struct quantiser {
    double step, one, shift;
} quantiser;

static inline quantiser quantiser_plain(double step) {
    return (quantiser){step, 1, 0};
}

/* A magnitude, in steps, is rounded up from the fraction `threshold`. */
static inline double level_of(double steps, double threshold) {
    return copysign((double)(int64_t)(fabs(steps) + (1 - threshold)), steps);
}

static inline double value_of_level(quantiser q, double level) {
    double magnitude = fabs(level);
    return copysign(q.step * (magnitude > 1 ? magnitude + q.shift : magnitude * q.one), level);
}

/* In place, for a dense, wide block. */
static inline void block_dequantise(quantiser q, const block *levels) {
    double *numbers = levels->data;
    int64_t count = box_size(&levels->box) * dtype_parts(levels->type);
    for (int64_t i = 0; i < count; i++) numbers[i] = value_of_level(q, numbers[i]);
}
