/* The loops around a loss's formulas, which the compiler makes once for each. */
#pragma once

#include "kernels/double/lanes.h"
#include "kernels/loss.h"

typedef struct derivatives {
    vector slope, curvature;
} derivatives;

/* For a positive model: x / m and its logarithm, or where x is 0, 1 and 0. */
typedef struct ratio {
    vector value, logarithm;
} ratio;

typedef vector deviance_formula(vector x, vector m, ratio r, double parameter);
typedef derivatives derivative_formulas(vector x, vector m, double parameter);

extern const loss_kind TUNED(squares), TUNED(huber), TUNED(poisson), TUNED(negative_binomial), TUNED(gamma),
    TUNED(bernoulli);

/* x log(x / m) − (x − m). The ratio's rounding cancels between the two terms. */
static inline vector divergence(vector x, vector m, ratio r) {
    return pick_lanes(x > 0, m * (r.value * r.logarithm - (r.value - 1)), m);
}

/* A gap gets a weight of 0, and an x that every loss can have. */
INLINE vector load_entries(const loss_batch *batch, int64_t i, vector *weights) {
    vector x = load(batch->x + i);
    __auto_type is_observed = x == x; // NOLINT(misc-redundant-expression): it is false for NaN
    *weights = pick_lanes(is_observed, batch->weights ? load(batch->weights + i) : splat(1), splat(0));
    return pick_lanes(is_observed, x, splat(1));
}

INLINE vector load_values(const loss_batch *batch, int64_t i, bool is_positive) {
    return is_positive ? larger(load(batch->m + i), splat(batch->loss.least_mean)) : load(batch->m + i);
}

INLINE vector weighted(vector weights, vector a) {
    return pick_lanes(weights > 0, weights * a, splat(0));
}

/* The logarithms have a loop of their own, in which twice as many overlap. */
INLINE void find_ratios(loss_batch batch, double *values, double *logarithms) {
    for (int64_t i = 0; i < batch.count; i += LANES) {
        vector x = load(batch.x + i);
        store(values + i, pick_lanes(x > 0, x / load_values(&batch, i, true), splat(1)));
    }
    for (int64_t i = 0; i < batch.count; i += LANES) store(logarithms + i, vector_log(load(values + i)));
}

/* `mean` is NULL for a loss with no link. */
INLINE void measure_by(deviance_formula *deviance, vector (*mean)(vector), bool is_positive, loss_batch batch,
                       double *deviances, double *squares) {
    if (is_positive) find_ratios(batch, squares, deviances);
    for (int64_t i = 0; i < batch.count; i += LANES) {
        vector weights;
        vector x = load_entries(&batch, i, &weights);
        vector error = x - (mean ? mean(load(batch.m + i)) : load(batch.m + i));
        ratio r = {load(squares + i), load(deviances + i)};
        store(squares + i, pick_lanes(weights > 0, error * error, splat(0)));
        store(deviances + i,
              weighted(weights, deviance(x, load_values(&batch, i, is_positive), r, batch.loss.parameter)));
    }
}

INLINE void derive_by(derivative_formulas *derive, bool is_positive, loss_batch batch, bool times_m) {
    for (int64_t i = 0; i < batch.count; i += LANES) {
        vector weights;
        vector x = load_entries(&batch, i, &weights);
        vector m = load_values(&batch, i, is_positive);
        derivatives found = derive(x, m, batch.loss.parameter);
        store(batch.m + i, weights * found.slope);
        store(batch.x + i, weights * (times_m ? found.curvature * m : found.curvature));
    }
}
