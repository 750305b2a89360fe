/* Steepest descent: x ← x − t ∇loss, with a fixed t or one from a line search. */
#include <math.h>

#include "solve/optimise/line_search.h"
#include "solve/optimise/optimisers.h"

typedef struct descent {
    line_search line;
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
    TRY(line_search_begin(f, on, goal, &d->line));
    d->first_error = f->error;
    return keep_numbers(on, "first_error", 1, &d->first_error);
}

static tenfold_status take_fixed_step(fit *f, const descent *d) {
    const double most_growth = 1e3;
    const objective *goal = &d->line.goal;
    for (int64_t k = 0; k < goal->point.count; k++)
        matrix_axpby(-d->rates[k], d->line.gradient.parts[k].local, 1, goal->point.parts[k].local);
    TRY(unknowns_unify(&goal->point));
    TRY(goal->measure(goal->context));
    /* This is divergence already, which must not pass for a result if the iterations run out before it overflows. */
    if (f->error > most_growth * fmax(1, d->first_error)) f->error = INFINITY;
    return goal->gradient(goal->context, &d->line.gradient);
}

tenfold_status descent_step(fit *f) {
    const double growth = 1.5; /* of the first length that is tried, over the latest */
    descent *d = f->state;
    line_search *line = &d->line;
    double slope = 0;
    if (d->rates) return take_fixed_step(f, d);
    line_search_set_origin(line);
    unknowns_axpby(-1, &line->gradient, 0, &line->direction);
    TRY(unknowns_inner(&line->gradient, &line->direction, &slope));
    if (!(slope < 0)) return TENFOLD_OK;
    double length = growth * d->length;
    TRY(line_search_wolfe(line, slope, &length));
    d->length = length;
    return TENFOLD_OK;
}
