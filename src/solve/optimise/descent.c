#include <math.h>

#include "solve/optimise/optimisers.h"
#include "solve/optimise/walk.h"

typedef struct descent {
    walk walk;
    const double *rates;
    double length;      /* of the latest search, or 0 */
    double first_error; /* that of the start */
} descent;

tenfold_status descent_begin(fit *f, const section *on, const objective *goal, const double *rates) {
    descent *d = NULL;
    TRY(POOL_NEW(on->owner, 1, &d));
    f->state = d;
    d->rates = rates;
    TRY(keep_numbers(on, "length", 1, &d->length));
    TRY(walk_begin(f, on, goal, &d->walk));
    d->first_error = f->error;
    return keep_numbers(on, "first_error", 1, &d->first_error);
}

static tenfold_status take_fixed_step(fit *f, const descent *d) {
    const objective *goal = &d->walk.goal;
    for (int64_t k = 0; k < goal->point.count; k++)
        matrix_axpby(-d->rates[k], d->walk.gradient.parts[k].local, 1, goal->point.parts[k].local);
    TRY(unknowns_unify(&goal->point));
    TRY(goal->measure(goal->context));
    /* This is divergence already, which must not pass for a result if the iterations run out before it overflows. */
    if (f->error > 1e3 * fmax(1, d->first_error)) f->error = INFINITY;
    return goal->gradient(goal->context, &d->walk.gradient);
}

tenfold_status descent_step(fit *f) {
    descent *d = f->state;
    walk *w = &d->walk;
    double slope = 0;
    if (d->rates) return take_fixed_step(f, d);
    walk_set_out(w);
    unknowns_axpby(-1, &w->gradient, 0, &w->direction);
    TRY(unknowns_inner(&w->gradient, &w->direction, &slope));
    if (!(slope < 0)) return TENFOLD_OK;
    double length = 1.5 * d->length;
    TRY(walk_search(w, slope, &length));
    d->length = length;
    return TENFOLD_OK;
}
