#include "base/text.h"
#include "solve/optimise/optimisers.h"
#include "solve/optimise/walk.h"

/* A step s, and the change y of the gradient along it. */
typedef struct secant {
    unknowns s, y;
    double products[2]; /* ⟨s, y⟩ and ⟨y, y⟩; zeros while the pair is not in use */
} secant;

typedef struct lbfgs {
    walk walk;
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
        TRY(keep_numbers(&pair, "products", 2, l->ring[i].products));
    }
    TRY(unknowns_create(on->owner, &goal->point, &l->earlier_gradient));
    return walk_begin(f, on, goal, &l->walk);
}

/* From the oldest. */
static secant *pair_at(lbfgs *l, int index) {
    return &l->ring[((int)l->oldest + index) % LBFGS_PAIRS];
}

static bool is_in_use(const secant *pair) {
    return pair->products[0] > 0;
}

/* The two-loop recursion for −H × gradient, where H starts from the newest pair's ⟨s, y⟩ / ⟨y, y⟩. */
static tenfold_status find_direction(lbfgs *l, bool *is_scaled) {
    const unknowns *d = &l->walk.direction;
    double shares[LBFGS_PAIRS] = {0};
    double scale = 0;
    unknowns_axpby(-1, &l->walk.gradient, 0, d);
    for (int i = LBFGS_PAIRS - 1; i >= 0; i--) {
        const secant *pair = pair_at(l, i);
        if (!is_in_use(pair)) continue;
        if (scale == 0) scale = pair->products[0] / pair->products[1];
        TRY(unknowns_inner(&pair->s, d, &shares[i]));
        unknowns_axpby(-shares[i] / pair->products[0], &pair->y, 1, d);
    }
    *is_scaled = scale > 0;
    if (*is_scaled) unknowns_axpby(scale, d, 0, d);
    for (int i = 0; i < LBFGS_PAIRS; i++) {
        const secant *pair = pair_at(l, i);
        double along_y = 0;
        if (!is_in_use(pair)) continue;
        TRY(unknowns_inner(&pair->y, d, &along_y));
        unknowns_axpby((shares[i] - along_y) / pair->products[0], &pair->s, 1, d);
    }
    return TENFOLD_OK;
}

/* `length` is as for walk_search. */
static tenfold_status search_along_direction(walk *w, double *length) {
    double slope = 0;
    TRY(unknowns_inner(&w->gradient, &w->direction, &slope));
    if (slope < 0) return walk_search(w, slope, length);
    *length = 0;
    return TENFOLD_OK;
}

/* Puts the step that was taken in the oldest pair's place. */
static tenfold_status remember(lbfgs *l, double length) {
    secant *pair = pair_at(l, 0);
    unknowns_copy(&pair->y, &l->walk.gradient);
    unknowns_axpby(-1, &l->earlier_gradient, 1, &pair->y);
    unknowns_axpby(length, &l->walk.direction, 0, &pair->s);
    TRY(unknowns_inner(&pair->s, &pair->y, &pair->products[0]));
    TRY(unknowns_inner(&pair->y, &pair->y, &pair->products[1]));
    l->oldest = ((int)l->oldest + 1) % LBFGS_PAIRS;
    return TENFOLD_OK;
}

tenfold_status lbfgs_step(fit *f) {
    lbfgs *l = f->state;
    walk *w = &l->walk;
    bool is_scaled = false;
    walk_set_out(w);
    unknowns_copy(&l->earlier_gradient, &w->gradient);
    TRY(find_direction(l, &is_scaled));
    double length = is_scaled ? 1 : 0;
    TRY(search_along_direction(w, &length));
    if (length == 0 && is_scaled) {
        /* The pairs have misled, so steepest descent gets its turn before the fit is taken to have settled. */
        unknowns_axpby(-1, &w->gradient, 0, &w->direction);
        TRY(search_along_direction(w, &length));
        for (int i = 0; i < LBFGS_PAIRS; i++) l->ring[i].products[0] = 0;
    }
    return remember(l, length);
}
