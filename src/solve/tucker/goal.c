#include "solve/tucker/goal.h"

#include <math.h>

double accuracy_limit(tenfold_dtype type) {
    enum { ROUNDINGS = 80 }; /* which leave most of the error after those of allowed_share */
    return ROUNDINGS * dtype_epsilon(type);
}

/* The rounding is that of the products and the model file, and in double precision that of the singular vectors too. */
double allowed_share(tenfold_dtype type, double error) {
    enum { SINGLE_ROUNDINGS = 16, DOUBLE_ROUNDINGS = 50 };
    const double margin = 1e-5; /* for the measurement of the error */
    double rounding = (dtype_is_single(type) ? SINGLE_ROUNDINGS : DOUBLE_ROUNDINGS) * dtype_epsilon(type);
    return (error * error - rounding * rounding) * (1 - margin);
}

/* With errors of a third of the bound, a few entries in a thousand need a correction. That is near where their cost
 * balances the core's. */
double share_for_max_error(const run *r) {
    const dataset *data = r->problem.data;
    const scaling *by = data->source->scaling;
    double scale = by ? scaling_largest_scale(by) : 1;
    double observed = data_observed(data);
    double error = ldexp(r->plan->max_error, -data->exponent) / scale / 3 * sqrt(observed) / data->norm;
    return allowed_share(data->type, fmax(accuracy_limit(data->type), fmin(error, 1)));
}

double share_for_plan(const run *r) {
    double share = r->plan->error > 0 ? allowed_share(r->problem.data->type, r->plan->error) : 1;
    return r->plan->max_error > 0 ? fmin(share, share_for_max_error(r)) : share;
}

bool goal_needs_entries(const run *r) {
    return r->problem.data->missing > 0 || r->problem.data->source->scaling;
}

tenfold_status goal_assess(pool *owner, const run *r, const model *m, scaling *by, assessment_request asked,
                           assessment *result) {
    expansion values = {*m, r->problem.data->exponent, .extras.scaling = by};
    asked.mode = by && by->scaled_mode != NO_MODE ? by->scaled_mode : asked.mode;
    return data_assess(owner, r->problem.data, &values, asked, result);
}

double goal_excess(const run *r, const assessment *found) {
    const scaling *by = r->problem.data->source->scaling;
    double share = found->residual / found->squares;
    if (r->plan->error == 0) return 0;
    if (by && by->scaled_mode != NO_MODE)
        share = fmax(share, pow(assessment_slice_error(found, assessment_worst_slice(found)), 2));
    return isnan(share) ? INFINITY : share / allowed_share(r->problem.data->type, r->plan->error);
}

bracket bracket_begin(double excess) {
    return (bracket){.passing_excess = excess, .first_excess = excess};
}

void bracket_take(bracket *b, double squares, double excess) {
    b->failures = excess > 1 ? b->failures + 1 : 0;
    *(excess > 1 ? &b->failing : &b->passing) = squares;
    *(excess > 1 ? &b->failing_excess : &b->passing_excess) = excess;
}

/* Interpolation creeps up on a curve from one side, so repeated failures back off further. */
double bracket_next(const bracket *b, double budget, double aim) {
    const double first_backoff = 0.02;
    const double backoff_growth = 6;
    enum { MOST_GROWTH = 4 };
    double rise = fmax(aim - b->passing_excess, (1 - b->passing_excess) / 2);
    if (b->failing > 0) {
        double caution = b->failures < 2 ? 1 : 1 / (1 + first_backoff * pow(backoff_growth, b->failures - 2));
        return b->passing + (b->failing - b->passing) * caution * rise / (b->failing_excess - b->passing_excess);
    }
    if (b->passing == 0) return budget * rise;
    return b->passing * fmin(MOST_GROWTH, 1 + rise / fmax(0, b->passing_excess - b->first_excess));
}
