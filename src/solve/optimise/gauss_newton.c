#include <math.h>

#include "solve/optimise/conjugate_gradients.h"
#include "solve/optimise/optimisers.h"
#include "solve/optimise/walk.h"

typedef struct gauss_newton {
    walk walk;
    linear_system system;
    double observed; /* the share of the entries, by which missing ones scale JᴴJ on average */
    double damping;  /* 0 until it has been chosen */
    double *lasting; /* that after the latest whole step */
} gauss_newton;

tenfold_status gauss_newton_begin(fit *f, const section *on, const objective *goal) {
    gauss_newton *g = NULL;
    TRY(POOL_NEW(on->owner, 1, &g));
    f->state = g;
    g->observed = data_observed_share(f->run->data);
    g->system =
        (linear_system){goal->context, goal->curvature, goal->precondition, .tolerance = 1e-3, .most_iterations = 60};
    TRY(linear_system_allocate(on->owner, &goal->point, &g->system));
    g->lasting = f->run->damping;
    if (!g->lasting) TRY(POOL_NEW(on->owner, 1, &g->lasting));
    TRY(keep_numbers(on, "damping", 1, g->lasting));
    return walk_begin(f, on, goal, &g->walk);
}

/* ⟨v, JᴴJ v⟩ */
static tenfold_status curvature_along(const gauss_newton *g, const unknowns *v, double *curvature) {
    TRY(g->walk.goal.curvature(g->walk.goal.context, v, &g->system.image));
    return unknowns_inner(v, &g->system.image, curvature);
}

/* In proportion to the curvature along the gradient, and less for a start that is close. */
static tenfold_status choose_damping(gauss_newton *g) {
    const walk *w = &g->walk;
    double curvature = 0;
    double squares = 0;
    TRY(w->goal.linearise(w->goal.context, 1));
    TRY(curvature_along(g, &w->gradient, &curvature));
    TRY(unknowns_inner(&w->gradient, &w->gradient, &squares));
    g->damping = curvature > 0 ? fmin(1, w->error * w->error) * curvature / squares : 0;
    return TENFOLD_OK;
}

/* Solves (JᴴJ + damping I) direction = −gradient at the origin, and gives the fall that the linear model promises. */
static tenfold_status find_direction(gauss_newton *g, double *promise) {
    walk *w = &g->walk;
    double slope = 0;
    double curvature = 0;
    unknowns_copy(&w->goal.point, &w->origin);
    TRY(w->goal.linearise(w->goal.context, g->damping));
    g->system.shift = g->damping;
    unknowns_axpby(-1 / g->observed, &w->gradient, 0, &g->system.residual);
    TRY(conjugate_gradients(&g->system, &g->system.residual, &w->direction));
    TRY(unknowns_inner(&w->gradient, &w->direction, &slope));
    TRY(curvature_along(g, &w->direction, &curvature));
    *promise = -slope - g->observed * curvature / 2;
    return TENFOLD_OK;
}

/* The damping follows Nielsen's rule: it falls smoothly with a step's gain, and rises ever faster on failures. */
static tenfold_status take_damped_step(gauss_newton *g) {
    enum { MOST_TRIALS = 12 };
    walk *w = &g->walk;
    walk_set_out(w);
    if (g->damping == 0) TRY(choose_damping(g));
    for (int trial = 1; trial <= MOST_TRIALS && g->damping > 0; trial++) {
        double promise = 0;
        double fall = 0;
        double noise = 0;
        TRY(find_direction(g, &promise));
        if (walk_is_futile(w, promise)) break;
        TRY(walk_try(w, 1, &fall, &noise));
        if (fall + noise > 0) {
            double excess = 2 * (fall + noise) / (promise + noise) - 1;
            g->damping *= fmax(1.0 / 3, 1 - excess * excess * excess);
            return w->goal.gradient(w->goal.context, &w->gradient);
        }
        g->damping = ldexp(g->damping, trial);
    }
    g->damping = 0;
    return walk_return(w);
}

tenfold_status gauss_newton_step(fit *f) {
    gauss_newton *g = f->state;
    g->damping = *g->lasting;
    TRY(take_damped_step(g));
    *g->lasting = g->damping;
    return TENFOLD_OK;
}
