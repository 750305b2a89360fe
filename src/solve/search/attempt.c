#include "solve/search/attempt.h"

#include <math.h>

#include "linalg/factorise.h"
#include "model/match.h"
#include "solve/search/compress.h"

enum {
    FIRST_SWEEPS = 5,
    LEAST_ITERATIONS = 20, /* whatever the budget */
    MOST_ITERATIONS_ON_CORE = 200,
    BATCHES_IN_A_SECOND = 5,
    ATTEMPTS_IN_A_BUDGET = 3, /* so that one slow attempt does not use up its stage's */
};

/* For a further start that constraints will move anyway. With spare components, its free fit would crawl on. */
static const double ROUGH_TOL = 2e-3;

/* The second stage begins with the first one's result. Its other starts find the best model's values in the gaps. */
bool attempt_builds_on_best(const stage *s, int64_t number) {
    const route *way = s->way;
    if (!s->is_on_core && (number == 0 || s->problem.data->missing)) return true;
    return way->builds_on_best && way->builds_on_best(way, s->is_on_core, number);
}

tenfold_status search_improve(const run *small, const method *how, int64_t iterations, const model *m, double *error) {
    SCOPED_POOL(scratch);
    run inner = run_preparing(small, small->problem, small->rules);
    const fit *f = NULL;
    inner.rules.max_iterations = iterations;
    inner.section.owner = &scratch;
    TRY(iterate(&inner, &inner.section, how, start_at(m), &f));
    *error = f->error;
    return TENFOLD_OK;
}

/* The user's target error, as one of the stage's tensor. A core's error tells nothing of gaps and constraints. */
static double target_of(const stage *s) {
    const run *r = s->outer;
    if (!s->is_on_core) return r->rules.target_error;
    if (r->problem.data->missing || r->plan->is_constrained || r->rules.target_error == 0) return 0;
    return sqrt(fmax(0, pow(r->rules.target_error * r->problem.data->norm, 2) - s->way->compressed->outside)) /
           s->problem.data->norm;
}

/* The other stop rules are not the user's, which may change when a run is resumed. */
static tenfold_status create_small_run(pool *owner, const stage *s, run **result) {
    stop_rules rules = stop_rules_of(NULL);
    if (s->is_on_core) rules.max_iterations = MOST_ITERATIONS_ON_CORE;
    if (s->is_on_core && s->outer->plan->is_constrained && s->way->number > 0) rules.tol = ROUGH_TOL;
    rules.max_work = s->budget / ATTEMPTS_IN_A_BUDGET;
    rules.target_error = target_of(s);
    return run_create(owner, s->problem, s->outer->plan, rules, result);
}

static tenfold_status make_start(const stage *s, run *small, int64_t number, const model *best, starting_point *start) {
    const route *way = s->way;
    const model *m = &start->model;
    double unused = 0;
    if (attempt_builds_on_best(s, number)) model_copy(m, best);
    if (s->is_on_core) {
        TRY(way->start_on_core(small, way, number, m));
        return way->refine ? search_improve(small, way->sweep, FIRST_SWEEPS, m, &unused) : TENFOLD_OK;
    }
    if (number == 0) return TENFOLD_OK;
    start->has_filled_gaps = true;
    TRY(data_fill(s->problem.data, (filling){.model = best}));
    data_invalidate_all(s->problem.data);
    return way->start_at_random(small, way, number, m);
}

static tenfold_status take_batch(const stage *s, run *small, starting_point start, int64_t done, const fit **result) {
    const route *way = s->way;
    small->rules.max_work = small->team->work.done + WORK_PER_SECOND / BATCHES_IN_A_SECOND;
    small->rules.max_iterations -= done;
    if (s->is_on_core && !way->refine) small->rules.max_iterations = 0;
    if (s->is_on_core) return iterate(small, &small->section, way->refine ? way->refine : way->sweep, start, result);
    TRY(way->polish->prepare(small, &start.model));
    return iterate(small, &small->section, way->polish, start, result);
}

/* The least eigenvalue of the terms' inner products bounds what any one of them adds to the others. */
static tenfold_status find_weakest_term(const model *m, double *squares) {
    SCOPED_POOL(scratch);
    double *values = NULL;
    matrix products;
    matrix vectors;
    TRY(POOL_NEW(&scratch, m->size.terms, &values));
    TRY(model_term_products(&scratch, m, m, &products));
    TRY(matrix_eigen(&scratch, products, products.rows, values, &vectors));
    *squares = values[products.rows - 1];
    return TENFOLD_OK;
}

/* No better fit is likely if nothing is left, or only noise that every term stands out from. Noise that is not white
 * leaves more in the core, but still little beside what lies outside. */
static tenfold_status judge(const stage *s, const model *m, progress *result) {
    enum { EXACT_ROUNDINGS = 100 };
    const double noise_margin = 1.5;     /* for the error of its estimate */
    const double least_term = 10;        /* in units of the noise */
    const double little_of_error = 0.01; /* of the squares outside the core, so 0.5% of the error */
    const double little_of_term = 1e-4;  /* of the weakest term's squares, so 1% of its norm */
    const dataset *data = s->outer->problem.data;
    double rounding = pow(EXACT_ROUNDINGS * dtype_epsilon(data->type) * data->norm, 2);
    double left = result->squares - s->outside;
    bool is_noise = left <= noise_margin * s->noise;
    bool is_little = s->is_on_core && left <= little_of_error * s->left_out;
    double weakest = 0;
    result->verdict = result->squares <= rounding ? CONCLUSIVE : INCONCLUSIVE;
    if (result->verdict == CONCLUSIVE || !(is_noise || is_little)) return TENFOLD_OK;
    TRY(find_weakest_term(m, &weakest));
    if (is_little && left <= little_of_term * weakest) result->verdict = LEAVES_LITTLE;
    if (is_noise && weakest > least_term * s->noise) result->verdict = CONCLUSIVE;
    return TENFOLD_OK;
}

tenfold_status attempt_advance(const stage *s, int64_t number, const model *best, progress *so_far, const model *m) {
    SCOPED_POOL(scratch);
    progress next = *so_far;
    run *small = NULL;
    starting_point moving = {.damping = &next.damping};
    const fit *f = NULL;
    TRY(create_small_run(&scratch, s, &small));
    TRY(model_create(&scratch, &m->size, m->type, &m->layout, &moving.model));
    if (attempt_has_model(&next))
        model_copy(&moving.model, m);
    else
        TRY(make_start(s, small, number, best, &moving));
    TRY(take_batch(s, small, moving, (int64_t)next.iterations, &f));
    next.iterations += (double)f->history.count;
    next.work += small->team->work.done;
    next.squares = pow(fit_objective(f) * s->problem.data->norm, 2);
    bool is_spent = next.iterations >= LEAST_ITERATIONS && next.work >= s->budget / ATTEMPTS_IN_A_BUDGET;
    next.is_finished = is_spent || f->stop != STOP_MAX_WORK;
    if (next.is_finished != 0) TRY(judge(s, &moving.model, &next));
    if (f->stop == STOP_TARGET_ERROR) next.verdict = CONCLUSIVE;
    model_copy(m, &moving.model);
    *so_far = next;
    return TENFOLD_OK;
}

tenfold_status attempt_roughly(const stage *s, const model *m) {
    SCOPED_POOL(scratch);
    run *small = NULL;
    double unused = 0;
    TRY(create_small_run(&scratch, s, &small));
    TRY(s->way->start_at_random(small, s->way, 0, m));
    return search_improve(small, s->way->sweep, 2, m, &unused);
}
