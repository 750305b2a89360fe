/* Yes or no: x is 1 with the probability p = 1 / (1 + exp(−m)). */
#include <float.h>

#include "kernels/double/losses/loops.h"

/* exp(−|m|), which stays clear of underflow. */
static inline vector lesser_odds(vector m) {
    return vector_exp(-smaller(magnitude(m), splat(700)));
}

static inline vector probability(vector m) {
    vector odds = lesser_odds(m);
    return pick_lanes(m < 0, odds, splat(1)) / (1 + odds);
}

/* The second term restores what 1 + odds has rounded away. */
static inline vector deviance(vector x, vector m, ratio none, double unused) {
    (void)none;
    (void)unused;
    vector odds = lesser_odds(m);
    vector sum = 1 + odds;
    return 2 * (vector_log(sum) + (odds - (sum - 1)) / sum + larger(m, splat(0)) - x * m);
}

/* Where the model is sure and wrong, p (1 − p) vanishes and the slope does not. The least curvature keeps such an
 * entry from asking for a step of more than 8 in the log-odds. */
static inline derivatives derivatives_at(vector x, vector m, double unused) {
    (void)unused;
    vector p = probability(m);
    return (derivatives){p - x, larger(p * (1 - p), magnitude(p - x) / 8)};
}

/* Rounding must not make an event certain or impossible. */
static void to_probabilities(int64_t count, double *values, double epsilon) {
    for (int64_t i = 0; i < count; i += LANES) {
        size_t bytes = (size_t)(count - i < LANES ? count - i : LANES) * sizeof *values;
        vector m = {0};
        memcpy(&m, values + i, bytes);
        vector p = smaller(larger(probability(m), splat(FLT_MIN)), splat(1 - epsilon / 2));
        memcpy(values + i, &p, bytes);
    }
}

static double draw(double m, double unused, double spread, random_key key) {
    (void)unused;
    (void)spread;
    return random_uniform(key, 0) * (1 + exp(-m)) < 1;
}

static void measure(const loss_batch *batch, double *deviances, double *squares) {
    measure_by(deviance, probability, false, *batch, deviances, squares);
}

static void derive(const loss_batch *batch, bool times_m) {
    derive_by(derivatives_at, false, *batch, times_m);
}

const loss_kind TUNED(bernoulli) = {"bernoulli",        .domain = ZERO_OR_ONE, .link = to_probabilities,
                                    .measure = measure, .derive = derive,      .draw = draw};
