/* Limited-memory BFGS (Liu and Nocedal, 1989): x ← x − t H ∇loss, where H is the inverse Hessian that the latest pairs
 * s = x − x₋₁ and y = ∇loss − ∇loss₋₁ imply, and t comes from a line search. */
#include "base/text.h"
#include "solve/optimise/line_search.h"
#include "solve/optimise/optimisers.h"

enum { WITH_S, WITH_Y };

/* A step s, and the change y of the gradient along it. */
typedef struct secant {
    unknowns s, y;
    /* This y's inner products with the s and the y at each place in the ring, as it was when the pair was made. That
     * with its own s is 0 while the pair is not in use. */
    double products[LBFGS_PAIRS][2];
} secant;

typedef struct lbfgs {
    line_search line;
    unknowns earlier_gradient;
    secant ring[LBFGS_PAIRS];
    double oldest; /* its place in the ring */
} lbfgs;

tenfold_status lbfgs_begin(fit *f, const section *on, const objective *goal) {
    lbfgs *l = NULL;
    TRY(POOL_NEW(on->owner, 1, &l));
    f->state = l;
    TRY(keep_numbers(on, "oldest", 1, &l->oldest));
    if (!(l->oldest >= 0 && l->oldest < LBFGS_PAIRS)) return INVALID("the checkpoint's L-BFGS state is damaged");
    for (int i = 0; i < LBFGS_PAIRS; i++) {
        section pair = section_within(on, numbered_text("pair", i).text, NULL);
        TRY(unknowns_create_kept(&pair, "s", &goal->point, &l->ring[i].s));
        TRY(unknowns_create_kept(&pair, "y", &goal->point, &l->ring[i].y));
        TRY(keep_numbers(&pair, "products", 2L * LBFGS_PAIRS, (double *)l->ring[i].products));
    }
    TRY(unknowns_create(on->owner, &goal->point, &l->earlier_gradient));
    return line_search_begin(f, on, goal, &l->line);
}

/* The place in the ring of a pair, counted from the oldest. */
static int place_of(const lbfgs *l, int index) {
    return ((int)l->oldest + index) % LBFGS_PAIRS;
}

/* ⟨sᵢ, yⱼ⟩ for i ≤ j, or any ⟨yᵢ, yⱼ⟩. */
static double product(const lbfgs *l, int with, int i, int j) {
    return l->ring[place_of(l, i < j ? j : i)].products[place_of(l, i < j ? i : j)][with];
}

/* Those of `v` with every s and y, in one message. */
static tenfold_status find_products(const lbfgs *l, const unknowns *v, double (*products)[2]) {
    for (int place = 0; place < LBFGS_PAIRS; place++) {
        products[place][WITH_S] = unknowns_inner_part(&l->ring[place].s, v);
        products[place][WITH_Y] = unknowns_inner_part(&l->ring[place].y, v);
    }
    return team_total(v->team, 2L * LBFGS_PAIRS, (double *)products);
}

/* The two-loop recursion for −H × gradient, where H starts from the newest pair's ⟨s, y⟩ / ⟨y, y⟩. It runs on inner
 * products alone, as in Chen, Wang and Zhou's vector-free L-BFGS. */
static tenfold_status find_direction(lbfgs *l, bool *is_scaled) {
    const unknowns *d = &l->line.direction;
    double with_gradient[LBFGS_PAIRS][2];
    double of_y[LBFGS_PAIRS] = {0}; /* d = scale (Σ of_y y − gradient) + Σ of_s s */
    double of_s[LBFGS_PAIRS] = {0};
    double scale = 0;
    TRY(find_products(l, &l->line.gradient, with_gradient));
    for (int i = LBFGS_PAIRS - 1; i >= 0; i--) {
        if (!(product(l, WITH_S, i, i) > 0)) continue;
        double along_s = -with_gradient[place_of(l, i)][WITH_S];
        for (int j = i + 1; j < LBFGS_PAIRS; j++) along_s += of_y[j] * product(l, WITH_S, i, j);
        of_y[i] = -along_s / product(l, WITH_S, i, i);
        if (scale == 0) scale = product(l, WITH_S, i, i) / product(l, WITH_Y, i, i);
    }
    *is_scaled = scale > 0;
    unknowns_axpby(*is_scaled ? -scale : -1, &l->line.gradient, 0, d);
    for (int i = 0; i < LBFGS_PAIRS; i++) {
        if (!(product(l, WITH_S, i, i) > 0)) continue;
        double along_y = -scale * with_gradient[place_of(l, i)][WITH_Y];
        for (int j = 0; j < LBFGS_PAIRS; j++)
            along_y += scale * of_y[j] * product(l, WITH_Y, i, j) + (j < i ? of_s[j] * product(l, WITH_S, j, i) : 0);
        of_s[i] = -of_y[i] - along_y / product(l, WITH_S, i, i);
        unknowns_axpby(scale * of_y[i], &l->ring[place_of(l, i)].y, 1, d);
        unknowns_axpby(of_s[i], &l->ring[place_of(l, i)].s, 1, d);
    }
    return TENFOLD_OK;
}

/* `length` is as for line_search_wolfe. */
static tenfold_status search_along_direction(line_search *line, double *length) {
    double slope = 0;
    TRY(unknowns_inner(&line->gradient, &line->direction, &slope));
    if (slope < 0) return line_search_wolfe(line, slope, length);
    *length = 0;
    return TENFOLD_OK;
}

/* Puts the step that was taken in the oldest pair's place. */
static tenfold_status remember(lbfgs *l, double length) {
    secant *pair = &l->ring[place_of(l, 0)];
    unknowns_copy(&pair->y, &l->line.gradient);
    unknowns_axpby(-1, &l->earlier_gradient, 1, &pair->y);
    unknowns_axpby(length, &l->line.direction, 0, &pair->s);
    TRY(find_products(l, &pair->y, pair->products));
    l->oldest = ((int)l->oldest + 1) % LBFGS_PAIRS;
    return TENFOLD_OK;
}

tenfold_status lbfgs_step(fit *f) {
    lbfgs *l = f->state;
    line_search *line = &l->line;
    bool is_scaled = false;
    line_search_set_origin(line);
    unknowns_copy(&l->earlier_gradient, &line->gradient);
    TRY(find_direction(l, &is_scaled));
    double length = is_scaled ? 1 : 0;
    TRY(search_along_direction(line, &length));
    if (length == 0 && is_scaled) {
        /* The pairs have misled, so steepest descent gets its turn before the fit is taken to have settled. */
        unknowns_axpby(-1, &line->gradient, 0, &line->direction);
        TRY(search_along_direction(line, &length));
        for (int i = 0; i < LBFGS_PAIRS; i++) l->ring[i].products[i][WITH_S] = 0;
    }
    return remember(l, length);
}
