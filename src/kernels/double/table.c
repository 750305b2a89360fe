/* One instruction set's row_loops. */
#include "kernels/double/loops.h"
#include "kernels/double/losses/loops.h"

static double sum_logarithms(int64_t count, const double *x) {
    vector sums = {0};
    double rest = 0;
    for (int64_t i = 0; i + LANES <= count; i += LANES) sums += vector_log(load(x + i));
    for (int64_t i = count - count % LANES; i < count; i++) rest += log(x[i]);
    return sum_of_lanes(sums) + rest;
}

const row_loops TUNED(rows) = {{[LOSS_SQUARES] = &TUNED(squares),
                                [LOSS_HUBER] = &TUNED(huber),
                                [LOSS_POISSON] = &TUNED(poisson),
                                [LOSS_NEGATIVE_BINOMIAL] = &TUNED(negative_binomial),
                                [LOSS_GAMMA] = &TUNED(gamma),
                                [LOSS_BERNOULLI] = &TUNED(bernoulli)},
                               TUNED(add_panel),
                               TUNED(add_entries),
                               TUNED(solve_programs),
                               sum_logarithms};
