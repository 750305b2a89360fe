#include "solve/optimise/walk.h"

#include <float.h>
#include <math.h>

static tenfold_status evaluate(const walk *w) {
    TRY(w->goal.measure(w->goal.context));
    return w->goal.gradient(w->goal.context, &w->gradient);
}

tenfold_status walk_begin(fit *f, const section *on, const objective *goal, walk *w) {
    *w = (walk){.fit = f, .goal = *goal};
    TRY(unknowns_create(on->owner, &goal->point, &w->origin));
    TRY(unknowns_create(on->owner, &goal->point, &w->direction));
    TRY(unknowns_create(on->owner, &goal->point, &w->gradient));
    return evaluate(w);
}

void walk_set_out(walk *w) {
    unknowns_copy(&w->origin, &w->goal.point);
    w->error = w->fit->error;
    w->uncertainty = w->fit->uncertainty;
}

tenfold_status walk_try(walk *w, double length, double *fall, double *noise) {
    fit *f = w->fit;
    unknowns_copy(&w->goal.point, &w->origin);
    unknowns_axpby(length, &w->direction, 1, &w->goal.point);
    TRY(unknowns_unify(&w->goal.point));
    f->error = w->error; /* fit_estimate judges the new error by the one before it */
    TRY(w->goal.measure(w->goal.context));
    *fall = isfinite(f->error) ? (w->error - f->error) * (w->error + f->error) / 2 : -INFINITY;
    *noise = (w->uncertainty + fmin(f->uncertainty, 2 * w->uncertainty)) / 2;
    return TENFOLD_OK;
}

tenfold_status walk_return(walk *w) {
    unknowns_copy(&w->goal.point, &w->origin);
    w->fit->error = w->error;
    return evaluate(w);
}

bool walk_is_futile(const walk *w, double fall) {
    double epsilon = dtype_epsilon(w->fit->model.type);
    return !(fall > DBL_EPSILON * w->error * w->error + epsilon * epsilon / 8);
}

/* Inside the bracket: the minimum of the parabola through the origin while nothing has been gained, else the middle. */
static double next_length(double low, double high, double slope, double fall) {
    if (isinf(high)) return 4 * low;
    if (low > 0) return (low + high) / 2;
    return high * fmin(0.5, fmax(0.05, slope * high / (2 * (fall + slope * high))));
}

/* Where the tangent has lost a fifth of the loss, but no further away than the point is long. */
static tenfold_status guess_length(const walk *w, double slope, double *length) {
    double point_squares = 0;
    double direction_squares = 0;
    TRY(unknowns_inner(&w->origin, &w->origin, &point_squares));
    TRY(unknowns_inner(&w->direction, &w->direction, &direction_squares));
    *length = fmin(0.1 * w->error * w->error / -slope, sqrt(point_squares / direction_squares));
    return TENFOLD_OK;
}

tenfold_status walk_search(walk *w, double slope, double *length) {
    enum { MOST_TRIALS = 40, ENOUGH_TRIALS = 12 };
    const double least_fall = 1e-4;
    const double most_slope = 0.9;
    double low = 0;
    double high = INFINITY;
    if (*length == 0) TRY(guess_length(w, slope, length));
    for (int trial = 1; trial <= MOST_TRIALS && !walk_is_futile(w, -slope * *length); trial++) {
        double fall = 0;
        double noise = 0;
        double new_slope = INFINITY;
        TRY(walk_try(w, *length, &fall, &noise));
        if (fall + noise >= -least_fall * slope * *length) {
            TRY(w->goal.gradient(w->goal.context, &w->gradient));
            TRY(unknowns_inner(&w->gradient, &w->direction, &new_slope));
            if (fabs(new_slope) <= -most_slope * slope || trial >= ENOUGH_TRIALS) return TENFOLD_OK;
        }
        *(new_slope < 0 ? &low : &high) = *length;
        *length = next_length(low, high, slope, fall);
    }
    *length = 0;
    return walk_return(w);
}
