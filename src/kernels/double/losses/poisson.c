/* Counts: x has the mean m and the variance m. */
#include "kernels/double/losses/loops.h"

static inline vector deviance(vector x, vector m, ratio r, double unused) {
    (void)unused;
    return 2 * divergence(x, m, r);
}

static inline derivatives derivatives_at(vector x, vector m, double unused) {
    (void)unused;
    vector inverse = 1 / m;
    return (derivatives){1 - x * inverse, x * inverse * inverse};
}

static double draw(double m, double unused, double spread, random_key key) {
    (void)unused;
    (void)spread;
    return random_poisson(key, m);
}

static void measure(const loss_batch *batch, double *deviances, double *squares) {
    measure_by(deviance, NULL, true, *batch, deviances, squares);
}

static void derive(const loss_batch *batch, bool times_m) {
    derive_by(derivatives_at, true, *batch, times_m);
}

const loss_kind TUNED(poisson) = {"poisson",   .domain = NOT_NEGATIVE, .is_positive = true, .is_linear_at_zero = true,
                                  .degree = 1, .measure = measure,     .derive = derive,    .draw = draw};
