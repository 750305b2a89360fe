/* Huber's loss (1964): squares up to a residual of D, and linear beyond. */
#include "kernels/double/losses/loops.h"

static inline vector deviance(vector x, vector m, ratio none, double threshold) {
    (void)none;
    vector size = magnitude(x - m);
    vector clipped = smaller(size, splat(threshold));
    return clipped * (2 * size - clipped);
}

/* The curvature is that of the parabola which lies above the loss and touches it at m. */
static inline derivatives derivatives_at(vector x, vector m, double threshold) {
    vector share = threshold / larger(magnitude(x - m), splat(threshold));
    return (derivatives){share * (m - x), share};
}

/* From the density exp(−deviance / 2 spread²): normal within D, with exponential tails. */
static double draw(double m, double threshold, double spread, random_key key) {
    double c = threshold / spread;
    double tails = 2 * exp(-c * c / 2) / c;
    double middle = sqrt(2 * M_PI) * erf(c / M_SQRT2);
    double choice = random_uniform(key, 0) * (tails + middle);
    if (choice < tails) return m + spread * (choice < tails / 2 ? -1 : 1) * (c - log(random_uniform(key, 1)) / c);
    for (int64_t trial = 0;; trial++) {
        double normal = random_normal(random_branch(key, 0), trial);
        if (fabs(normal) <= c) return m + spread * normal;
    }
}

static void measure(const loss_batch *batch, double *deviances, double *squares) {
    measure_by(deviance, NULL, false, *batch, deviances, squares);
}

static void derive(const loss_batch *batch, bool times_m) {
    derive_by(derivatives_at, false, *batch, times_m);
}

const loss_kind TUNED(huber) = {"huber", "D", .degree = 2, .measure = measure, .derive = derive, .draw = draw};
