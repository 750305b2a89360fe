/* Each loss's slope is checked against differences of its deviance, on every kernel. */
#include <math.h>

#include "kernels/rows.h"
#include "support/fixtures.h"

typedef struct point {
    double deviance, slope, curvature;
} point;

static point evaluate(const loss_kind *kind, loss by, double x, double m, double weight) {
    _Alignas(64) double arrays[5][WIDEST_VECTOR];
    for (int i = 0; i < WIDEST_VECTOR; i++) {
        arrays[0][i] = i == 3 ? x : NAN;
        arrays[1][i] = m;
        arrays[2][i] = weight;
    }
    loss_batch batch = {by, WIDEST_VECTOR, arrays[0], arrays[1], weight == 1 ? NULL : arrays[2]};
    kind->measure(&batch, arrays[3], arrays[4]);
    kind->derive(&batch, false);
    ck_assert(arrays[3][2] == 0 && arrays[1][2] == 0 && arrays[0][2] == 0);
    return (point){arrays[3][3], arrays[1][3], arrays[0][3]};
}

static double x_log(double x, double ratio) {
    return x > 0 ? x * log(ratio) : 0;
}

static double textbook_deviance(loss by, double x, double m) {
    double k = by.parameter;
    switch (by.id) {
    case LOSS_HUBER:
        return fabs(x - m) <= k ? (x - m) * (x - m) : 2 * k * fabs(x - m) - k * k;
    case LOSS_POISSON:
        return 2 * (x_log(x, x / m) - x + m);
    case LOSS_NEGATIVE_BINOMIAL:
        return 2 * (x_log(x, x / m) - (x + k) * log((x + k) / (m + k)));
    case LOSS_GAMMA:
        return 2 * (x / m - 1 - log(x / m));
    case LOSS_BERNOULLI:
        return 2 * log(1 + exp(x == 1 ? -m : m));
    default:
        return (x - m) * (x - m);
    }
}

static void check_loss(const loss_kind *kind, loss by, uint64_t *state) {
    double x = (double)test_choice(state, kind->domain == ZERO_OR_ONE ? 2 : 9) + 0.3 * (kind->domain == ABOVE_ZERO);
    double m = 0.013 + 0.1 * (double)test_choice(state, 100) - (kind->is_positive ? 0 : 5);
    double weight = test_choice(state, 2) ? 1 : 2.5;
    double h = 1e-5 * fabs(m);
    point at = evaluate(kind, by, x, m, weight);
    point below = evaluate(kind, by, x, m - h, weight), above = evaluate(kind, by, x, m + h, weight);
    EXPECT_BELOW(fabs(at.deviance - weight * textbook_deviance(by, x, m)), 1e-11 * (1 + at.deviance));
    EXPECT_BELOW(fabs((above.deviance - below.deviance) / (4 * h) - at.slope), 1e-6 * (1 + fabs(at.slope)));
    /* The curvature is the second derivative where x = m, and near the bottom of Huber's loss. */
    double second = (above.slope - below.slope) / (2 * h);
    double at_the_bottom = (evaluate(kind, by, m, m + h, 1).slope - evaluate(kind, by, m, m - h, 1).slope) / (2 * h);
    EXPECT(at.curvature >= 0 && (kind->is_positive || at.curvature >= second - 1e-5));
    if (!kind->link) EXPECT_BELOW(fabs(evaluate(kind, by, m, m, 1).curvature / at_the_bottom - 1), 1e-5);
    if (by.id == LOSS_POISSON || by.id == LOSS_SQUARES) EXPECT_BELOW(at.curvature - second, 1e-5 * (1 + second));
}

SERIAL_TEST(derivatives_agree_with_differences) {
    uint64_t state = 1;
    for (int turn = 0; turn < 600; turn++) {
        loss by = {(loss_id)(turn / 3 % LOSS_COUNT), 1.75, 1e-30};
        check_loss(kernel_row_loops(test_kernel(turn))->losses[by.id], by, &state);
    }
}
