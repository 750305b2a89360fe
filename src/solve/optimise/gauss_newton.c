/* Gauss-Newton with Levenberg-Marquardt damping μ (Madsen, Nielsen and Tingleff, 2004). With the share p observed,
 *
 *     p (JᴴJ + μ I) δ = −∇loss,    x ← x + δ,
 *
 * where J is the Jacobian over all entries. Conjugate gradients solve for δ, with no pass over the tensor. */
#include <math.h>

#include "dist/alike.h"
#include "solve/optimise/conjugate_gradients.h"
#include "solve/optimise/coordinates.h"
#include "solve/optimise/line_search.h"
#include "solve/optimise/optimisers.h"

typedef struct gauss_newton {
    line_search line;
    linear_system system;
    coordinates small;                             /* of order 0 where they do not pay */
    const unknowns *origin, *gradient, *direction; /* the line search's, or those coordinates */
    double observed;                               /* p, by which gaps and the prior scale JᴴJ on average */
    double damping;                                /* 0 until it has been chosen */
    double *lasting;                               /* that after the latest whole step */
} gauss_newton;

static tenfold_status multiply(void *context, const unknowns *v, const unknowns *result) {
    const gauss_newton *g = context;
    return g->line.goal.curvature(g->line.goal.context, g->origin, v, result);
}

static tenfold_status precondition(void *context, const unknowns *v, const unknowns *result) {
    const objective *goal = &((const gauss_newton *)context)->line.goal;
    return goal->precondition(goal->context, v, result);
}

tenfold_status gauss_newton_begin(fit *f, const section *on, const objective *goal) {
    enum { MOST_INNER_ITERATIONS = 60 };
    const double inner_tolerance = 1e-3; /* the linear model is no better than that */
    gauss_newton *g = NULL;
    bool is_small = coordinates_pay(&goal->point, f->model.layout.order);
    TRY(POOL_NEW(on->owner, 1, &g));
    f->state = g;
    g->lasting = f->start.damping;
    if (!g->lasting) TRY(POOL_NEW(on->owner, 1, &g->lasting));
    TRY(keep_numbers(on, "damping", 1, g->lasting));
    TRY(line_search_begin(f, on, goal, &g->line));
    if (is_small) TRY(coordinates_create(on->owner, &goal->point, f->model.layout.order, &g->small));
    g->origin = is_small ? &g->small.point : &g->line.origin;
    g->gradient = is_small ? &g->small.gradient : &g->line.gradient;
    g->direction = is_small ? &g->small.direction : &g->line.direction;
    g->system = (linear_system){g, multiply, precondition, .tolerance = inner_tolerance,
                                .most_iterations = MOST_INNER_ITERATIONS};
    return linear_system_allocate(on->owner, g->origin, &g->system);
}

/* ⟨v, JᴴJ v⟩ */
static tenfold_status curvature_along(gauss_newton *g, const unknowns *v, double *curvature) {
    TRY(multiply(g, v, &g->system.image));
    return unknowns_inner(v, &g->system.image, curvature);
}

/* In proportion to the curvature along the gradient, and less for a start that is close. */
static tenfold_status choose_damping(gauss_newton *g) {
    const line_search *line = &g->line;
    double curvature = 0;
    double squares = 0;
    TRY(line->goal.linearise(line->goal.context, 1));
    TRY(curvature_along(g, g->gradient, &curvature));
    TRY(unknowns_inner(g->gradient, g->gradient, &squares));
    g->damping = curvature > 0 ? fmin(1, line->error * line->error) * curvature / squares : 0;
    return team_unify(line->origin.team, sizeof g->damping, &g->damping);
}

/* Solves (JᴴJ + damping I) direction = −gradient at the origin, and gives the fall that the linear model promises. */
static tenfold_status find_direction(gauss_newton *g, double *promise) {
    line_search *line = &g->line;
    double slope = 0;
    double curvature = 0;
    unknowns_copy(&line->goal.point, &line->origin);
    TRY(line->goal.linearise(line->goal.context, g->damping));
    g->system.shift = g->damping;
    unknowns_axpby(-1 / g->observed, g->gradient, 0, &g->system.residual);
    TRY(conjugate_gradients(&g->system, &g->system.residual, g->direction));
    TRY(unknowns_inner(g->gradient, g->direction, &slope));
    TRY(curvature_along(g, g->direction, &curvature));
    *promise = -slope - g->observed * curvature / 2;
    if (g->small.order) TRY(coordinates_lift(&g->small, &line->direction));
    return team_unify(line->origin.team, sizeof *promise, promise);
}

/* The damping follows Nielsen's rule: it falls smoothly with a step's gain, and rises ever faster on failures. */
static tenfold_status take_damped_step(gauss_newton *g) {
    enum { MOST_TRIALS = 12 };
    line_search *line = &g->line;
    line_search_set_origin(line);
    if (g->small.order) TRY(coordinates_find(&g->small, &line->origin, &line->gradient));
    if (g->damping == 0) TRY(choose_damping(g));
    for (int trial = 1; trial <= MOST_TRIALS && g->damping > 0; trial++) {
        double promise = 0;
        double fall = 0;
        double noise = 0;
        TRY(find_direction(g, &promise));
        if (line_search_is_futile(line, promise)) break;
        TRY(line_search_try(line, 1, &fall, &noise));
        if (fall + noise > 0) {
            double excess = 2 * (fall + noise) / (promise + noise) - 1;
            g->damping *= fmax(1.0 / 3, 1 - excess * excess * excess);
            return line->goal.gradient(line->goal.context, &line->gradient);
        }
        g->damping = ldexp(g->damping, trial);
    }
    g->damping = 0;
    return line_search_go_back(line);
}

tenfold_status gauss_newton_step(fit *f) {
    gauss_newton *g = f->state;
    g->observed = fit_data_weight(f) * (1 + f->prior.ridge) * fit_known_share(f);
    g->damping = *g->lasting;
    TRY(take_damped_step(g));
    *g->lasting = g->damping;
    return TENFOLD_OK;
}
