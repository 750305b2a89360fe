/* Gauss-Newton with Levenberg-Marquardt damping μ (Madsen, Nielsen and Tingleff, 2004). With the share p observed,
 *
 *     p (JᴴJ + μ I) δ = −∇loss,    x ← x + δ,
 *
 * where J is the Jacobian over all entries. The model solves for δ, with no pass over the tensor. */
#include <math.h>

#include "dist/alike.h"
#include "solve/optimise/line_search.h"
#include "solve/optimise/optimisers.h"

typedef struct gauss_newton {
    line_search line;
    double observed; /* p, by which gaps and the prior scale JᴴJ on average */
    double damping;  /* 0 until it has been chosen */
    double *lasting; /* that after the latest whole step */
} gauss_newton;

tenfold_status gauss_newton_begin(fit *f, const section *on, const objective *goal) {
    gauss_newton *g = NULL;
    TRY(POOL_NEW(on->owner, 1, &g));
    f->state = g;
    g->lasting = f->start.damping;
    if (!g->lasting) TRY(POOL_NEW(on->owner, 1, &g->lasting));
    TRY(keep_numbers(on, "damping", 1, g->lasting));
    return line_search_begin(f, on, goal, &g->line);
}

/* In proportion to the curvature along the gradient, and less for a start that is close. */
static tenfold_status choose_damping(gauss_newton *g) {
    const line_search *line = &g->line;
    double curvature = 0;
    double squares = 0;
    TRY(line->goal.linearise(line->goal.context, 1));
    TRY(line->goal.curvature(line->goal.context, &line->gradient, &curvature));
    TRY(unknowns_inner(&line->gradient, &line->gradient, &squares));
    g->damping = curvature > 0 ? fmin(1, line->error * line->error) * curvature / squares : 0;
    return team_unify(line->origin.team, sizeof g->damping, &g->damping);
}

/* Finds δ at the origin, and gives the fall that the linear model promises. Conjugate gradients leave a residual that
 * is orthogonal to δ, so that is (p μ ‖δ‖² − ⟨∇loss, δ⟩) / 2. */
static tenfold_status find_direction(gauss_newton *g, double *promise) {
    const line_search *line = &g->line;
    const unknowns *step = &line->direction;
    unknowns_copy(&line->goal.point, &line->origin);
    TRY(line->goal.linearise(line->goal.context, g->damping));
    TRY(line->goal.solve(line->goal.context, &line->gradient, step));
    unknowns_axpby(-1 / g->observed, step, 0, step);
    *promise =
        (g->observed * g->damping * unknowns_inner_part(step, step) - unknowns_inner_part(&line->gradient, step)) / 2;
    return team_total(step->team, 1, promise);
}

/* The damping follows Nielsen's rule: it falls smoothly with a step's gain, and rises ever faster on failures. */
static tenfold_status take_damped_step(gauss_newton *g) {
    enum { MOST_TRIALS = 12 };
    line_search *line = &g->line;
    line_search_set_origin(line);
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
