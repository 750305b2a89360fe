#include "io/archive/tally.h"

#include <float.h>
#include <math.h>

#include "base/json.h"

static double larger(double a, double b) {
    return a > b ? a : b;
}

static void add_errors(int64_t count, const double *values, const double *decoded, tally *t) {
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        double error = isfinite(values[i]) ? fabs(decoded[i] - values[i]) : 0;
        t->max_error = larger(t->max_error, error);
        if (error > t->max_relative_error * fabs(values[i])) t->max_relative_error = error / fabs(values[i]);
    }
    t->max_error = fmin(t->max_error, DBL_MAX);
    t->max_relative_error = fmin(t->max_relative_error, DBL_MAX);
    double unit = larger(t->max_error, DBL_MIN);
    for (int64_t i = 0; i < count; i++) {
        double error = isfinite(values[i]) ? (decoded[i] - values[i]) * (1 / unit) : 0;
        squares += error * error;
    }
    t->rms_error = unit * sqrt(squares / t->count);
}

tally tally_of(int64_t count, const double *values, const double *decoded) {
    double largest = DBL_MIN;
    double first = NAN;
    double sum = 0;
    double squares = 0;
    int64_t finite = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(values[i])) continue;
        largest = larger(largest, fabs(values[i]));
        first = finite++ == 0 ? values[i] : first;
    }
    if (finite == 0) return (tally){0};
    double per_unit = ldexp(1, -ilogb(largest));
    for (int64_t i = 0; i < count; i++) sum += isfinite(values[i]) ? values[i] * per_unit - first * per_unit : 0;
    double mean = first * per_unit + sum / (double)finite;
    for (int64_t i = 0; i < count; i++) {
        double away = isfinite(values[i]) ? values[i] * per_unit - mean : 0;
        squares += away * away;
    }
    tally t = {(double)finite, mean / per_unit, .deviation = sqrt(squares / (double)finite) / per_unit};
    if (decoded) add_errors(count, values, decoded, &t);
    return t;
}

tally tally_sum(tally a, tally b) {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    double count = a.count + b.count;
    double p = a.count / count;
    double q = b.count / count;
    double between = sqrt(p * q) * a.mean - sqrt(p * q) * b.mean;
    return (tally){count,
                   a.mean == b.mean ? a.mean : p * a.mean + q * b.mean,
                   hypot(hypot(sqrt(p) * a.deviation, sqrt(q) * b.deviation), between),
                   hypot(sqrt(p) * a.rms_error, sqrt(q) * b.rms_error),
                   larger(a.max_error, b.max_error),
                   larger(a.max_relative_error, b.max_relative_error)};
}

json_t *json_of_tally(tally t) {
    const double numbers[] = {t.count, t.mean, t.deviation, t.rms_error, t.max_error, t.max_relative_error};
    return json_of_reals(sizeof numbers / sizeof *numbers, numbers);
}

tally tally_of_json(const json_t *list) {
    tally t;
    double *numbers[] = {&t.count, &t.mean, &t.deviation, &t.rms_error, &t.max_error, &t.max_relative_error};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        *numbers[i] = json_number_value(json_array_get(list, i));
    return t;
}
