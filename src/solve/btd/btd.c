/* The commands btd and ll1: which start and which method. */
#include "base/text.h"
#include "solve/btd/attempts.h"
#include "solve/btd/methods.h"
#include "solve/btd/positive.h"
#include "solve/btd/purest.h"
#include "solve/btd/start.h"
#include "solve/constraints/parse.h"
#include "solve/driver/solver.h"
#include "solve/missing/guess.h"

typedef struct problem {
    constraints wanted; /* first, as the methods' settings */
    core_space space;
} problem;

static bool has_nonneg(const constraints *c) {
    return c->modes[0].nonneg || c->modes[1].nonneg || c->modes[2].nonneg;
}

static tenfold_status check_algebraic(const plan *job, const model_size *size) {
    core_space space;
    bool fits = btd_core_space(size, job->order, job->shape, &space);
    if (space.pair_count == 0)
        return INVALID("--init algebraic cannot find these --blocks in a %s tensor: it needs two modes at least as "
                       "long as the sums of the terms' ranks, with two or more slices across them, sums of at most "
                       "about 150 (512 for ll1), and no rank above the product of its term's others",
                       shape_text(job->order, job->shape).text);
    if (fits) return TENFOLD_OK;
    return INVALID("--init algebraic would need a core of %s on every process, which is too large",
                   shape_text(job->order, space.ranks).text);
}

static tenfold_status complete_plan(pool *owner, plan *job) {
    model_size *size = &job->size;
    TRY(model_size_from_options(owner, job->options, job->size.kind, job->order, job->shape, size));
    TRY(solver_check_choice(job, "method", "auto als gn"));
    if (job->size.kind == TENFOLD_BTD && job->is_constrained)
        return INVALID("btd takes no --constraint; ll1 takes nonneg");
    TRY(constraints_parse(job, "nonneg"));
    if (has_nonneg(&job->constraints) && job->method == METHOD_GN)
        return INVALID("--method gn takes no --constraint; use als or auto");
    if (job->init == INIT_PUREST && !btd_core_space(size, job->order, job->shape, &(core_space){0}))
        return INVALID("--init purest would need a core on every process that is too large for these --blocks");
    return job->init == INIT_ALGEBRAIC ? check_algebraic(job, size) : TENFOLD_OK;
}

static tenfold_status prepare(run *r, const route *way, const model *m) {
    (void)r;
    return has_nonneg(way->settings) ? ll1_make_nonnegative(m, way->settings) : model_normalise(m, (form_limits){0});
}

static tenfold_status start_at_random(run *r, const route *way, int64_t attempt, const model *m) {
    return btd_start_random(m, btd_attempt_key(r, way, attempt), r->data->norm);
}

/* By default that start is the second for a model whose vectors are non-negative, as spectra are. */
static bool starts_from_purest(const run *r, const problem *p, int64_t start) {
    if (r->plan->init == INIT_PUREST) return start == 0;
    return start == 1 && p->wanted.modes[2].nonneg && r->plan->init == INIT_AUTO && r->plan->method == METHOD_AUTO;
}

/* The raw maps are far from feasible, and would pull the vectors away in the first sweeps. */
static tenfold_status start_from_purest(run *r, const section *outer, const route *way, const model *m) {
    section on = section_within(outer, "maps", NULL);
    run preparing = run_preparing(r, (stop_rules){100, .tol = 1e-3});
    constraints held = *(const constraints *)way->settings;
    held.modes[2].fixed = true;
    TRY(ll1_start_purest(way->compressed, btd_attempt_key(r, way, 0), m));
    TRY(prepare(r, way, m));
    return has_nonneg(&held) ? iterate(&preparing, &on, way->polish, &held, m, NULL) : TENFOLD_OK;
}

/* The first start is the one that the user asked for. Further ones are algebraic, from other random mixtures, under
 * --init algebraic or where a search follows. Otherwise they are random. */
static tenfold_status make_start(run *r, const section *on, route *way, const model *m) {
    const problem *p = way->settings;
    bool only_algebraic = r->plan->init == INIT_ALGEBRAIC;
    bool is_algebraic = only_algebraic || (r->plan->init == INIT_AUTO && (way->refine || way->number == 0));
    bool is_svd = way->number == 0 && r->plan->init == INIT_SVD;
    way->planned = is_algebraic ? algebraic_attempts(&p->space) : 0;
    way->is_open = way->refine && !only_algebraic && !is_svd;
    if (way->compressed && starts_from_purest(r, p, way->number)) return start_from_purest(r, on, way, m);
    if (way->compressed && (way->planned > 0 || way->is_open)) return search(r, on, way, m, NULL);
    TRY(guess_gaps(r, p->space.ranks));
    TRY(is_svd ? btd_start_svd(r, btd_attempt_key(r, way, 0), m) : start_at_random(r, way, 0, m));
    return prepare(r, way, m);
}

static tenfold_status solve(run *r, const model_size *size) {
    const layout *on = &r->data->layout;
    problem p = {.wanted = r->plan->constraints};
    r->limits.keep_bases = has_nonneg(&p.wanted);
    route way = {.size = *size,
                 .polish = has_nonneg(&p.wanted) ? &ll1_nonnegative_als : &btd_als,
                 .settings = &p,
                 .prepare = prepare,
                 .make_start = make_start,
                 .start_on_core = btd_start_on_core,
                 .start_at_random = start_at_random,
                 .builds_on_best = btd_builds_on_best,
                 .sweep = &btd_als,
                 .refine = r->plan->method == METHOD_AUTO ? &btd_gauss_newton : NULL};
    if (r->plan->method == METHOD_GN || (filling_is_too_slow(r) && !has_nonneg(&p.wanted)))
        way.polish = &btd_gauss_newton;
    TRY(warn_unless_unique(r->summary, size, on->order, on->shape));
    bool has_free_starts = !r->start || r->plan->starts > 1;
    if (btd_core_space(size, on->order, on->shape, &p.space) && has_free_starts &&
        btd_needs_compression(r->plan, &p.space))
        TRY(compress(r, &r->section, p.space.ranks, &way.compressed));
    TRY(data_survey(r->data));
    return solve_by_route(r, &way, 1 + (way.compressed && starts_from_purest(r, &p, 1)));
}

const solver btd_solver = {complete_plan, solve, .state_version = 3};
