#include "solve/search/attempt.h"

#include <math.h>
#include <string.h>

#include "linalg/factorise.h"
#include "model/match.h"
#include "solve/missing/guess.h"
#include "solve/search/compress.h"

enum {
    FIRST_SWEEPS = 5,
    LEAST_ITERATIONS = 20, /* whatever the budget */
};

/* The second stage begins with the first one's result. Its other starts find the best model's values in the gaps. */
bool attempt_builds_on_best(const stage *s, int64_t number) {
    const route *way = s->way;
    if (!s->is_on_core && (number == 0 || s->data->missing)) return true;
    return way->builds_on_best && way->builds_on_best(way, s->is_on_core, number);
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

/* The user's target error, as one of the stage's tensor. A core's error tells nothing of gaps and constraints. */
static double target_of(const stage *s) {
    const run *r = s->outer;
    if (!s->is_on_core) return r->rules.target_error;
    if (r->data->missing || r->plan->is_constrained || r->rules.target_error == 0) return 0;
    return sqrt(fmax(0, pow(r->rules.target_error * r->data->norm, 2) - s->way->compressed->outside)) / s->data->norm;
}

/* The other stop rules are not the user's, which may change when a run is resumed. */
static tenfold_status create_small_run(pool *owner, const stage *s, run **result) {
    stop_rules rules = stop_rules_of(NULL);
    if (s->is_on_core) rules.max_iterations = 200;
    rules.max_work = s->budget / 3;
    rules.target_error = target_of(s);
    s->data->keeps_zeros = false; /* which a fit that was dropped halfway leaves set */
    return run_create(owner, s->data, s->outer->plan, rules, result);
}

static tenfold_status begin(const stage *s, run *small, int64_t number, const model *best, const model *m) {
    const route *way = s->way;
    double unused = 0;
    if (attempt_builds_on_best(s, number)) model_copy(m, best);
    if (s->is_on_core) {
        TRY(way->start_on_core(small, way, number, m));
        return way->refine ? search_improve(small, way->sweep, FIRST_SWEEPS, m, &unused) : TENFOLD_OK;
    }
    if (number == 0) return TENFOLD_OK;
    small->guess = best;
    TRY(guess_gaps(small, NULL));
    return way->start_at_random(small, way, number, m);
}

static tenfold_status take_leg(const stage *s, run *small, const model *m, progress *so_far, const fit **result) {
    const route *way = s->way;
    small->rules.max_work = small->team->work.done + WORK_PER_SECOND / 5;
    small->rules.max_iterations -= (int64_t)so_far->iterations;
    small->damping = &so_far->damping;
    if (s->is_on_core && !way->refine) small->rules.max_iterations = 0;
    if (s->is_on_core) return iterate(small, &small->section, way->refine ? way->refine : way->sweep, NULL, m, result);
    TRY(way->prepare(small, way, m));
    return iterate(small, &small->section, way->polish, way->settings, m, result);
}

/* No better fit is likely if nothing is left, or only noise that every term stands out from. The least eigenvalue of
 * the terms' inner products bounds what any one of them adds to the others. */
static tenfold_status judge(const stage *s, const model *m, progress *result) {
    SCOPED_POOL(scratch);
    const dataset *data = s->outer->data;
    double rounding = pow(100 * dtype_epsilon(data->type) * data->norm, 2);
    double left = result->squares - s->outside;
    double *values = NULL;
    matrix products;
    matrix vectors;
    result->is_conclusive = result->squares <= rounding;
    if (result->squares <= rounding || !(left <= 1.5 * s->noise)) return TENFOLD_OK;
    TRY(POOL_NEW(&scratch, m->size.terms, &values));
    TRY(model_term_products(&scratch, m, m, &products));
    TRY(matrix_eigen(&scratch, products, products.rows, values, &vectors));
    result->is_conclusive = values[products.rows - 1] > 10 * s->noise;
    return TENFOLD_OK;
}

tenfold_status attempt_advance(const stage *s, int64_t number, const model *best, progress *so_far, const model *m) {
    SCOPED_POOL(scratch);
    progress next = *so_far;
    run *small = NULL;
    model moving;
    const fit *f = NULL;
    TRY(create_small_run(&scratch, s, &small));
    TRY(model_create(&scratch, &m->size, m->type, &m->layout, &moving));
    if (attempt_has_model(&next))
        model_copy(&moving, m);
    else
        TRY(begin(s, small, number, best, &moving));
    TRY(take_leg(s, small, &moving, &next, &f));
    next.iterations += (double)f->history.count;
    next.work += small->team->work.done;
    next.squares = pow(fit_objective(f) * s->data->norm, 2);
    bool is_spent = next.iterations >= LEAST_ITERATIONS && next.work >= s->budget / 3;
    next.is_finished = is_spent || strcmp(f->stop, "max_work") != 0;
    if (next.is_finished != 0) TRY(judge(s, &moving, &next));
    if (strcmp(f->stop, "target_error") == 0) next.is_conclusive = true;
    model_copy(m, &moving);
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
