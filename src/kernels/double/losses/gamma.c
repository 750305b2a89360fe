/* Amounts above 0, whose noise is in proportion to their mean m. */
#include "kernels/double/losses/loops.h"

static inline vector deviance(vector x, vector m, ratio r, double unused) {
    (void)x;
    (void)m;
    (void)unused;
    return 2 * ((r.value - 1) - r.logarithm);
}

/* The second derivative (2x − m) / m³ can be negative. This curvature has the same mean. */
static inline derivatives derivatives_at(vector x, vector m, double unused) {
    (void)unused;
    vector inverse = 1 / m;
    return (derivatives){(1 - x * inverse) * inverse, x * inverse * inverse * inverse};
}

static double draw(double m, double unused, double spread, random_key key) {
    (void)unused;
    return m * spread * spread * random_gamma(key, 1 / (spread * spread));
}

static void measure(const loss_batch *batch, double *deviances, double *squares) {
    measure_by(deviance, NULL, true, *batch, deviances, squares);
}

static void derive(const loss_batch *batch, bool times_m) {
    derive_by(derivatives_at, true, *batch, times_m);
}

const loss_kind TUNED(gamma) = {"gamma",     .domain = ABOVE_ZERO, .is_positive = true,
                                .degree = 0, .measure = measure,   .derive = derive,
                                .draw = draw};
