#include <math.h>

#include "linalg/unimodal.h"
#include "support/fixtures.h"

enum { MOST = 9 };

static bool is_unimodal(int count, const double *x) {
    int i = 1;
    while (i < count && x[i] >= x[i - 1]) i++;
    while (i < count && x[i] <= x[i - 1]) i++;
    return i >= count;
}

static double weighted_distance(int count, const double *weights, const double *x, const double *y) {
    double sum = 0;
    for (int i = 0; i < count; i++) sum += weights[i] * (x[i] - y[i]) * (x[i] - y[i]);
    return sum;
}

/* The best fit is constant over runs of neighbours, so this tries every way to cut the sequence. */
static double least_distance(int count, const double *weights, const double *y, bool nonneg) {
    double least = INFINITY;
    for (unsigned cuts = 0; cuts < 1U << (count - 1); cuts++) {
        double x[MOST], sum = 0, weight = 0;
        for (int i = 0, first = 0; i < count; i++) {
            sum += weights[i] * y[i];
            weight += weights[i];
            if (i < count - 1 && !(cuts & 1U << i)) continue;
            while (first <= i) x[first++] = nonneg ? fmax(0, sum / weight) : sum / weight;
            sum = weight = 0;
        }
        if (is_unimodal(count, x)) least = fmin(least, weighted_distance(count, weights, x, y));
    }
    return least;
}

SERIAL_TEST(no_unimodal_sequence_is_nearer) {
    uint64_t state = 1;
    for (int trial = 0; trial < 600; trial++) {
        SCOPED_POOL(scratch);
        int count = 1 + trial % MOST;
        double y[MOST];
        unimodal_problem p;
        EXPECT_OK(unimodal_create(&scratch, count, trial % 2, &p));
        for (int i = 0; i < count; i++) {
            y[i] = p.values[i] = test_choice(&state, 11) - 5;
            p.weights[i] = 1 + test_choice(&state, 20);
        }
        unimodal_fit(&p);
        EXPECT(is_unimodal(count, p.values) && (!p.nonneg || fmin(p.values[0], p.values[count - 1]) >= 0));
        EXPECT_BELOW(
            fabs(weighted_distance(count, p.weights, p.values, y) - least_distance(count, p.weights, y, p.nonneg)),
            1e-10);
    }
}
