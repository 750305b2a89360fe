#include "solve/optimise/line_search.h"

#include <float.h>
#include <math.h>

static tenfold_status evaluate(const line_search *line) {
    TRY(line->goal.measure(line->goal.context));
    return line->goal.gradient(line->goal.context, &line->gradient);
}

tenfold_status line_search_begin(fit *f, const section *on, const objective *goal, line_search *line) {
    *line = (line_search){.fit = f, .goal = *goal};
    TRY(unknowns_create(on->owner, &goal->point, &line->origin));
    TRY(unknowns_create(on->owner, &goal->point, &line->direction));
    TRY(unknowns_create(on->owner, &goal->point, &line->gradient));
    return evaluate(line);
}

void line_search_set_origin(line_search *line) {
    unknowns_copy(&line->origin, &line->goal.point);
    line->error = line->fit->error;
    line->objective = fit_objective(line->fit);
    line->uncertainty = line->fit->uncertainty;
}

tenfold_status line_search_try(line_search *line, double length, double *fall, double *noise) {
    fit *f = line->fit;
    unknowns_copy(&line->goal.point, &line->origin);
    unknowns_axpby(length, &line->direction, 1, &line->goal.point);
    TRY(unknowns_unify(&line->goal.point));
    f->error = line->error; /* fit_estimate judges the new error by the one before it */
    TRY(line->goal.measure(line->goal.context));
    double reached = fit_objective(f);
    *fall = isfinite(reached) ? (line->objective - reached) * (line->objective + reached) / 2 : -INFINITY;
    *noise = (line->uncertainty + fmin(f->uncertainty, 2 * line->uncertainty)) / 2;
    return TENFOLD_OK;
}

tenfold_status line_search_go_back(line_search *line) {
    unknowns_copy(&line->goal.point, &line->origin);
    line->fit->error = line->error;
    return evaluate(line);
}

bool line_search_is_futile(const line_search *line, double fall) {
    const double data_rounding = 0.125; /* the loss that rounding the data leaves, over epsilon² */
    double epsilon = dtype_epsilon(line->fit->model.type);
    return !(fall > DBL_EPSILON * line->objective * line->objective + data_rounding * epsilon * epsilon);
}

/* Inside the bracket: the minimum of the parabola through the origin while nothing has been gained, else the middle. */
static double next_length(double low, double high, double slope, double fall) {
    enum { GROWTH = 4 };
    const double least_part = 0.05;
    if (isinf(high)) return GROWTH * low;
    if (low > 0) return (low + high) / 2;
    return high * fmin(0.5, fmax(least_part, slope * high / (2 * (fall + slope * high))));
}

/* Where the tangent has lost a fifth of the loss, but no further away than the point is long. */
static tenfold_status guess_length(const line_search *line, double slope, double *length) {
    const double fall = 0.1; /* of the squared error */
    double point_squares = 0;
    double direction_squares = 0;
    TRY(unknowns_inner(&line->origin, &line->origin, &point_squares));
    TRY(unknowns_inner(&line->direction, &line->direction, &direction_squares));
    *length = fmin(fall * line->objective * line->objective / -slope, sqrt(point_squares / direction_squares));
    return TENFOLD_OK;
}

tenfold_status line_search_wolfe(line_search *line, double slope, double *length) {
    enum { MOST_TRIALS = 40, ENOUGH_TRIALS = 12 };
    const double least_fall = 1e-4;
    const double most_slope = 0.9;
    double low = 0;
    double high = INFINITY;
    if (*length == 0) TRY(guess_length(line, slope, length));
    for (int trial = 1; trial <= MOST_TRIALS && !line_search_is_futile(line, -slope * *length); trial++) {
        double fall = 0;
        double noise = 0;
        double new_slope = INFINITY;
        TRY(line_search_try(line, *length, &fall, &noise));
        if (fall + noise >= -least_fall * slope * *length) {
            TRY(line->goal.gradient(line->goal.context, &line->gradient));
            TRY(unknowns_inner(&line->gradient, &line->direction, &new_slope));
            if (fabs(new_slope) <= -most_slope * slope || trial >= ENOUGH_TRIALS) return TENFOLD_OK;
        }
        *(new_slope < 0 ? &low : &high) = *length;
        *length = next_length(low, high, slope, fall);
    }
    *length = 0;
    return line_search_go_back(line);
}
