/* Counts that vary more than Poisson's: x has the mean m and the variance m + m² / K. */
#include "kernels/double/losses/loops.h"

/* 2 (x log(x / m) − (x + K) log((x + K) / (m + K))) */
static inline vector deviance(vector x, vector m, ratio r, double k) {
    vector shifted = (x + k) / (m + k);
    return 2 * (divergence(x, m, r) - divergence(x + k, m + k, (ratio){shifted, vector_log(shifted)}));
}

/* The second derivative can be negative. This curvature has the same mean. */
static inline derivatives derivatives_at(vector x, vector m, double k) {
    vector inverse = 1 / m;
    vector share = k / (m + k);
    return (derivatives){share * (1 - x * inverse), share * x * inverse * inverse};
}

static double draw(double m, double k, double spread, random_key key) {
    (void)spread;
    return random_poisson(key, m * random_gamma(random_branch(key, 0), k) / k);
}

static void measure(const loss_batch *batch, double *deviances, double *squares) {
    measure_by(deviance, NULL, true, *batch, deviances, squares);
}

static void derive(const loss_batch *batch, bool times_m) {
    derive_by(derivatives_at, true, *batch, times_m);
}

const loss_kind TUNED(negative_binomial) = {
    "negative-binomial", "K",         .needs_parameter = true, .domain = NOT_NEGATIVE,
    .is_positive = true, .degree = 1, .measure = measure,      .derive = derive,
    .draw = draw};
