/* How a set of magnitudes is spread, from which follows what any step would lose. */
#pragma once

#include "coding/quantiser.h"
#include "dist/team.h"

/* The mean squared error of rounding to multiples of a step. */
static inline double rounding_squares(double step) {
    const double uniform_variance = 1.0 / 12;
    return uniform_variance * step * step;
}

/* A core's magnitudes are rounded up from this fraction of a step. Small levels cost more bits than they save error. */
static const double CORE_THRESHOLD = 0.64;

enum { BINS_IN_OCTAVE = 32, OCTAVES = 64 };

/* A histogram, for magnitudes below twice the unit. */
typedef struct spread {
    double unit;
    double counts[OCTAVES * BINS_IN_OCTAVE];
} spread;

/* Takes in each part of each entry, times a weight. All is local but the total. */
void spread_add(spread *s, const block *values, double weight);
MUST_CHECK tenfold_status spread_total(team *crew, spread *s);

/* The largest step that loses no more than those squares. */
double spread_step(const spread *s, double squares);
/* The quantiser of that step whose levels stand for the means of what they are given to. */
quantiser spread_quantiser(const spread *s, double step);
