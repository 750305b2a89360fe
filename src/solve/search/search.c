#include "solve/search/search.h"

#include <math.h>
#include <string.h>

#include "dist/collectives.h"
#include "linalg/factorise.h"
#include "model/match.h"
#include "solve/missing/guess.h"

enum {
    MOST_ATTEMPTS = 24,
    ENOUGH_REPEATS = 4,
    FIRST_SWEEPS = 5,
    LEAST_ITERATIONS = 20, /* of an attempt, whatever the budget */
};

/* How a stage stands, as a checkpoint holds it. An attempt is under way if it has iterations. */
enum { ATTEMPTS, ITERATIONS, DAMPING, ATTEMPT_WORK, WORK, SQUARES, REPEATS, IS_CONCLUSIVE, TALLY_LENGTH };

typedef struct stage {
    run *outer;
    const route *way;
    bool is_on_core;
    dataset *data;         /* which only the root uses */
    double budget;         /* of work */
    double outside, noise; /* the squares that no model in the bases can fit, and those that noise would add */
    model best, trial;
    double *tally;
} stage;

static double sweep_work(tenfold_dtype type, int order, const int64_t *shape, int64_t width) {
    return 1.5 * work_of_pass(type, (double)size_product(order, shape), (double)width);
}

/* Half a second must buy a few attempts. */
bool search_is_small(tenfold_dtype type, int order, const int64_t *shape, int64_t width) {
    return 200 * sweep_work(type, order, shape, width) <= WORK_PER_SECOND / 2;
}

static int64_t width_of(const model *m) {
    int64_t width = 0;
    for (int n = 0; n < m->layout.order; n++) width = max64(width, m->factors[n].local.columns);
    return width;
}

/* A stage may cost what 100 sweeps over the tensor do, but no more than 20 seconds, for which all processes wait. The
 * stages of a small problem share a second. */
static double budget_for(const model *m, int stages) {
    double sweeps = 100 * sweep_work(m->type, m->layout.order, m->layout.shape, width_of(m));
    return fmin(fmax(sweeps, WORK_PER_SECOND / stages), 20 * WORK_PER_SECOND);
}

/* The squares that white noise would leave in the core, judged by what the compression left out; 0 where that is too
 * little to judge by. The spare columns have sought out the noise, and each holds about a fibre's worth. Gaps hide
 * noise from what was left out, and add to it in the core. */
static double noise_in_core(const dataset *data, const compression *c, const model *m) {
    const layout *whole = &data->layout;
    const int64_t *ranks = c->core.layout.shape;
    double inside = (double)size_product(whole->order, ranks);
    double outside = (double)size_product(whole->order, whole->shape) - inside;
    if (outside < inside / 8) return 0;
    for (int n = 0; n < whole->order; n++)
        inside += (double)(max64(0, ranks[n] - m->factors[n].local.columns) * whole->shape[n]);
    return c->outside * inside / outside / pow(data_observed_share(data), 2);
}

/* No better fit is likely if nothing is left, or only noise that every term stands out from. The least eigenvalue of
 * the terms' inner products bounds what any one of them adds to the others. */
static tenfold_status judge(const stage *s, double *tally) {
    SCOPED_POOL(scratch);
    const dataset *data = s->outer->data;
    double rounding = pow(100 * dtype_epsilon(data->type) * data->norm, 2);
    double left = tally[SQUARES] - s->outside;
    double *values = NULL;
    matrix products;
    matrix vectors;
    tally[IS_CONCLUSIVE] = tally[SQUARES] <= rounding;
    if (tally[SQUARES] <= rounding || !(left <= 1.5 * s->noise)) return TENFOLD_OK;
    TRY(POOL_NEW(&scratch, s->best.size.terms, &values));
    TRY(model_term_products(&scratch, &s->best, &s->best, &products));
    TRY(matrix_eigen(&scratch, products, products.rows, values, &vectors));
    tally[IS_CONCLUSIVE] = values[products.rows - 1] > 10 * s->noise;
    return TENFOLD_OK;
}

tenfold_status search_improve(const run *small, const method *how, int64_t iterations, const model *m, double *error) {
    SCOPED_POOL(scratch);
    run inner = run_preparing(small, small->rules);
    const fit *f = NULL;
    inner.rules.max_iterations = iterations;
    inner.section.owner = &scratch;
    TRY(iterate(&inner, &inner.section, how, NULL, m, &f));
    *error = f->error;
    return TENFOLD_OK;
}

/* The second stage begins with the first one's result. Its other starts find the best model's values in the gaps. */
static tenfold_status begin_attempt(const stage *s, run *small, const model *m) {
    const route *way = s->way;
    int64_t attempt = (int64_t)s->tally[ATTEMPTS];
    double unused = 0;
    model_copy(m, &s->best);
    if (s->is_on_core) {
        TRY(way->start_on_core(small, way, attempt, m));
        return way->refine ? search_improve(small, way->sweep, FIRST_SWEEPS, m, &unused) : TENFOLD_OK;
    }
    if (attempt == 0) return TENFOLD_OK;
    small->guess = &s->best;
    TRY(guess_gaps(small, NULL));
    return way->start_at_random(small, way, attempt, m);
}

/* Iterates for a fifth of a second at most, so that little is lost when the run is stopped. */
static tenfold_status take_leg(const stage *s, run *small, const model *m, double *tally, const fit **result) {
    const route *way = s->way;
    small->rules.max_work = small->team->work.done + WORK_PER_SECOND / 5;
    small->rules.max_iterations -= (int64_t)tally[ITERATIONS];
    small->damping = &tally[DAMPING];
    if (s->is_on_core && !way->refine) small->rules.max_iterations = 0;
    if (s->is_on_core) return iterate(small, &small->section, way->refine ? way->refine : way->sweep, NULL, m, result);
    TRY(way->prepare(small, way, m));
    return iterate(small, &small->section, way->polish, way->settings, m, result);
}

/* A later fit of the same minimum counts as a repeat, and must not win by rounding. */
static tenfold_status score_leg(const stage *s, const fit *f, double *tally) {
    const double same = 2e-4;
    double squares = pow(fit_objective(f) * s->data->norm, 2);
    bool is_spent = tally[ITERATIONS] >= LEAST_ITERATIONS && tally[ATTEMPT_WORK] >= s->budget / 3;
    if (squares < (1 - same) * tally[SQUARES]) tally[REPEATS] = 0;
    if (squares < (1 - same / 10) * tally[SQUARES]) {
        tally[SQUARES] = squares;
        model_copy(&s->best, &f->model);
    }
    if (strcmp(f->stop, "max_work") == 0 && !is_spent) return TENFOLD_OK;
    bool is_planned = s->is_on_core && tally[ATTEMPTS] < (double)s->way->planned;
    if (squares < (1 + same) * tally[SQUARES] && (!is_planned || tally[REPEATS] == 0)) tally[REPEATS]++;
    tally[ATTEMPTS]++;
    tally[ITERATIONS] = tally[DAMPING] = tally[ATTEMPT_WORK] = 0;
    return judge(s, tally);
}

/* The stop rules are not the user's, which may change when a run is resumed. */
static tenfold_status create_small_run(pool *owner, const stage *s, run **result) {
    stop_rules rules = stop_rules_of(NULL);
    if (s->is_on_core) rules.max_iterations = 200;
    rules.max_work = s->budget / 3;
    return run_create(owner, s->data, s->outer->plan, rules, result);
}

static tenfold_status advance(void *context) {
    SCOPED_POOL(scratch);
    const stage *s = context;
    double tally[TALLY_LENGTH];
    run *small = NULL;
    model m;
    const fit *f = NULL;
    memcpy(tally, s->tally, sizeof tally);
    TRY(create_small_run(&scratch, s, &small));
    TRY(model_clone(&scratch, &s->trial, &m));
    if (tally[ITERATIONS] == 0) TRY(begin_attempt(s, small, &m));
    TRY(take_leg(s, small, &m, tally, &f));
    tally[ITERATIONS] += (double)f->history.count;
    tally[ATTEMPT_WORK] += small->team->work.done;
    tally[WORK] += small->team->work.done;
    work_postpone_poll(small->team);
    TRY(score_leg(s, f, tally));
    model_copy(&s->trial, &m);
    memcpy(s->tally, tally, sizeof tally);
    return TENFOLD_OK;
}

/* An attempt can take long, and a run without a checkpoint cannot stop before it has some model. */
static tenfold_status sketch_a_model(void *context) {
    SCOPED_POOL(scratch);
    const stage *s = context;
    run *small = NULL;
    double unused = 0;
    TRY(create_small_run(&scratch, s, &small));
    TRY(s->way->start_at_random(small, s->way, 0, &s->best));
    return search_improve(small, s->way->sweep, 2, &s->best, &unused);
}

/* Takes the root's best model to the tensor. */
static tenfold_status lift(const stage *s, const model *m) {
    TRY(compression_lift(s->is_on_core ? s->way->compressed : NULL, &s->best, m));
    TRY(s->way->prepare(s->outer, s->way, m));
    return fit_draft(s->outer, m);
}

static bool is_over(const stage *s) {
    const double *tally = s->tally;
    double most = s->way->is_open ? MOST_ATTEMPTS : (double)s->way->planned;
    if (tally[ATTEMPTS] == 0 || tally[ITERATIONS] > 0) return false;
    return tally[IS_CONCLUSIVE] != 0 || tally[REPEATS] >= ENOUGH_REPEATS || tally[ATTEMPTS] >= most ||
           tally[WORK] >= s->budget;
}

static tenfold_status run_stage(stage *s, const section *on, const model *m) {
    run *r = s->outer;
    TRY(model_clone(on->owner, &s->best, &s->trial));
    TRY(POOL_NEW(on->owner, TALLY_LENGTH, &s->tally));
    s->tally[SQUARES] = INFINITY;
    TRY(keep_numbers(on, "tally", TALLY_LENGTH, s->tally));
    TRY(keep_model(on, "best", &s->best));
    TRY(keep_model(on, "trial", &s->trial));
    if (!run_leader(r) && !on->store) TRY(run_on_root(r, sketch_a_model, s));
    if (isfinite(s->tally[SQUARES]) || (!run_leader(r) && !on->store)) TRY(lift(s, m));
    while (!is_over(s)) {
        TRY(run_on_root(r, advance, s));
        TRY(team_share(r->team, TALLY_LENGTH * sizeof *s->tally, s->tally));
        TRY(lift(s, m));
        TRY(run_pause(r, "searching"));
    }
    return TENFOLD_OK;
}

/* Tucker's compression has so many columns to spare that it loses nothing of use. */
static bool has_second_stage(const run *r, const route *way, const model *m) {
    const layout *whole = &m->layout;
    bool loses_detail = box_size(&way->compressed->core.local.box) < size_product(whole->order, whole->shape) &&
                        m->size.kind != TENFOLD_TUCKER;
    return way->is_open && search_is_small(m->type, whole->order, whole->shape, width_of(m)) &&
           (loses_detail || r->data->missing || r->plan->is_constrained);
}

tenfold_status search(run *r, const section *on, const route *way, const model *m) {
    SCOPED_POOL(scratch);
    const compression *c = way->compressed;
    section on_core = section_within(on, "core", &scratch);
    section on_whole = section_within(on, "whole", &scratch);
    int stages = 1 + has_second_stage(r, way, m);
    stage s = {r, way, true, .budget = budget_for(m, stages), .noise = noise_in_core(r->data, c, m)};
    TRY(dataset_of_tensor(&scratch, &c->core, &s.data));
    TRY(model_create(on_core.owner, &m->size, c->core.local.type, &c->core.layout, &s.best));
    TRY(run_stage(&s, &on_core, m));
    if (stages == 1) return TENFOLD_OK;
    s.is_on_core = false;
    s.outside = c->outside;
    TRY(dataset_gather(&scratch, r->data, &s.data));
    TRY(model_move(on_whole.owner, m, NULL, s.data->type, &s.data->layout, &s.best));
    return run_stage(&s, &on_whole, m);
}
