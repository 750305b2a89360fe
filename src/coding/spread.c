#include "coding/spread.h"

#include <float.h>
#include <string.h>

#include "coding/levels.h"
#include "dist/collectives.h"
#include "linalg/fibre.h"

enum { BIN_COUNT = OCTAVES * BINS_IN_OCTAVE };

/* A double's exponent and the first bits of its fraction rise with its logarithm. */
static int64_t key_of(double magnitude) {
    int64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    return bits / (((int64_t)1 << (DBL_MANT_DIG - 1)) / BINS_IN_OCTAVE);
}

/* In units. The first bin also has all that is smaller. */
static double bin_start(int bin) {
    return ldexp(1 + (double)(bin % BINS_IN_OCTAVE) / BINS_IN_OCTAVE, bin / BINS_IN_OCTAVE + 1 - OCTAVES);
}

void spread_add(spread *s, const block *values, double weight) {
    int64_t first_key = key_of(bin_start(0));
    double factor = weight / s->unit;
    fibre_values x;
    for (fibre along = fibre_first(values); along.count > 0; fibre_next(&along)) {
        fibre_load(&along, values, x);
        for (int64_t i = 0; i < along.count * dtype_parts(values->type); i++)
            s->counts[max64(0, min64(key_of(fabs(factor * x[i])) - first_key, BIN_COUNT - 1))]++;
    }
}

tenfold_status spread_total(team *crew, spread *s) {
    return group_reduce(&crew->all, MPI_SUM, BIN_COUNT, s->counts);
}

/* The count, the sum and the sum of squares of the magnitudes between two bounds, which are even within a bin. */
typedef struct moments {
    double count, sum, squares;
} moments;

static moments moments_between(const spread *s, double least, double most) {
    moments found = {0};
    for (int bin = 0; bin < BIN_COUNT; bin++) {
        if (s->counts[bin] == 0) continue;
        double from = fmax(least, bin_start(bin));
        double to = fmin(most, bin_start(bin + 1));
        double count = s->counts[bin] * fmax(0, to - from) / (bin_start(bin + 1) - bin_start(bin));
        found.count += count;
        found.sum += count * (from + to) / 2;
        found.squares += count * (from * from + from * to + to * to) / 3;
    }
    return found;
}

static double squares_lost(const spread *s, double step) {
    double edge = CORE_THRESHOLD * step;
    moments ones = moments_between(s, edge, edge + step);
    return moments_between(s, 0, edge).squares +
           (ones.count > 0 ? ones.squares - ones.sum * ones.sum / ones.count : 0) +
           moments_between(s, edge + step, 2).count * rounding_squares(step);
}

double spread_step(const spread *s, double squares) {
    const double largest_step = 4; /* in units: it makes every level 0 */
    const double close_ratio = 1.0001;
    double low = largest_step / MOST_LEVEL;
    double high = largest_step;
    while (high > close_ratio * low) {
        double middle = sqrt(low * high);
        *(squares_lost(s, middle) <= squares / (s->unit * s->unit) ? &low : &high) = middle;
    }
    return low * s->unit;
}

/* The larger levels lie a little below the middle of their intervals, since magnitudes grow rarer. */
quantiser spread_quantiser(const spread *s, double step) {
    const double below_middle = 0.53;
    double own = step / s->unit;
    moments ones = moments_between(s, CORE_THRESHOLD * own, (1 + CORE_THRESHOLD) * own);
    return (quantiser){step, ones.count > 0 ? ones.sum / ones.count / own : 1, CORE_THRESHOLD - below_middle};
}
