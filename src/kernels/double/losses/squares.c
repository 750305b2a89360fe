/* Least squares: x is normal about m. */
#include "kernels/double/losses/loops.h"

static inline vector deviance(vector x, vector m, ratio none, double unused) {
    (void)none;
    (void)unused;
    return (x - m) * (x - m);
}

static inline derivatives derivatives_at(vector x, vector m, double unused) {
    (void)unused;
    return (derivatives){m - x, splat(1)};
}

static double draw(double m, double unused, double spread, random_key key) {
    (void)unused;
    return m + spread * random_normal(key, 0);
}

static void measure(const loss_batch *batch, double *deviances, double *squares) {
    measure_by(deviance, NULL, false, *batch, deviances, squares);
}

static void derive(const loss_batch *batch, bool times_m) {
    derive_by(derivatives_at, false, *batch, times_m);
}

const loss_kind TUNED(squares) = {"squares", .degree = 2, .measure = measure, .derive = derive, .draw = draw};
