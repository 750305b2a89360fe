/* The commands btd and ll1: which start and which method. */
#include "base/text.h"
#include "solve/btd/methods.h"
#include "solve/btd/positive.h"
#include "solve/btd/purest.h"
#include "solve/btd/search.h"
#include "solve/btd/start.h"
#include "solve/compress/guess.h"

typedef struct problem {
    constraints wanted; /* first, as the methods' settings */
    search_space space;
} problem;

static bool has_nonneg(const constraints *c) {
    return c->modes[0].nonneg || c->modes[1].nonneg || c->modes[2].nonneg;
}

static tenfold_status check_algebraic(const request *job, const model_size *size) {
    search_space space;
    bool fits = search_plan(size, job->order, job->shape, &space);
    if (space.pair_count == 0)
        return INVALID("--init algebraic cannot find these --blocks in a %s tensor: it needs two modes at least as "
                       "long as the sums of the terms' ranks, with two or more slices across them, sums of at most "
                       "about 150 (512 for ll1), and no rank above the product of its term's others",
                       shape_text(job->order, job->shape).text);
    if (fits) return TENFOLD_OK;
    return INVALID("--init algebraic would need a core of %s on every process, which is too large",
                   shape_text(job->order, space.ranks).text);
}

static tenfold_status check(pool *owner, const request *job, model_size *size) {
    constraints wanted;
    TRY(model_size_from_options(owner, job->options, job->kind, job->order, job->shape, size));
    TRY(request_check_choice(job, "method", "auto als gn"));
    if (job->kind == TENFOLD_BTD && option_given(job->options, "constraint"))
        return INVALID("btd takes no --constraint; ll1 takes nonneg");
    TRY(constraints_parse(job, "nonneg", &wanted));
    if (has_nonneg(&wanted) && option_is(job->options, "method", "gn"))
        return INVALID("--method gn takes no --constraint; use als or auto");
    if (option_is(job->options, "init", "purest") && !search_plan(size, job->order, job->shape, &(search_space){0}))
        return INVALID("--init purest would need a core on every process that is too large for these --blocks");
    return option_is(job->options, "init", "algebraic") ? check_algebraic(job, size) : TENFOLD_OK;
}

static tenfold_status prepare(run *r, const route *way, const model *m) {
    (void)r;
    return has_nonneg(way->settings) ? ll1_make_nonnegative(m, way->settings) : model_normalise(m, (form_limits){0});
}

static tenfold_status start_at_random(run *r, const route *way, int64_t attempt, const model *m) {
    return btd_start_random(m, btd_attempt_key(r, way, attempt), r->data.norm);
}

/* By default that start is the second for a model whose vectors are non-negative, as spectra are. */
static bool starts_from_purest(const run *r, const problem *p, int64_t start) {
    if (option_is(r->options, "init", "purest")) return start == 0;
    return start == 1 && p->wanted.modes[2].nonneg && option_is(r->options, "init", "auto") &&
           option_is(r->options, "method", "auto");
}

/* The raw maps are far from feasible, and would pull the vectors away in the first sweeps. */
static tenfold_status start_from_purest(run *r, const shelf *outer, const route *way, const model *m) {
    shelf on = shelf_within(outer, "maps", NULL);
    run preparing = run_preparing(r, (stop_rules){100, .tol = 1e-3});
    constraints held = *(const constraints *)way->settings;
    held.modes[2].fixed = true;
    TRY(ll1_start_purest(way->compressed, btd_attempt_key(r, way, 0), m));
    TRY(prepare(r, way, m));
    return has_nonneg(&held) ? iterate(&preparing, &on, way->polish, &held, m, NULL) : TENFOLD_OK;
}

/* The first start is the one that was asked for. The others are random, or algebraic from other mixtures where that is
 * all that was asked for or where a search goes on from them. */
static tenfold_status make_start(run *r, const shelf *on, route *way, const model *m) {
    const problem *p = way->settings;
    bool only_algebraic = option_is(r->options, "init", "algebraic");
    bool is_algebraic = only_algebraic || (option_is(r->options, "init", "auto") && (way->refine || way->number == 0));
    bool is_svd = way->number == 0 && option_is(r->options, "init", "svd");
    way->planned = is_algebraic ? algebraic_attempts(&p->space) : 0;
    way->is_open = way->refine && !only_algebraic && !is_svd;
    if (way->compressed && starts_from_purest(r, p, way->number)) return start_from_purest(r, on, way, m);
    if (way->compressed && (way->planned > 0 || way->is_open)) return search(r, on, way, m);
    TRY(guess_gaps(r, p->space.ranks));
    TRY(is_svd ? btd_start_svd(r, btd_attempt_key(r, way, 0), m) : start_at_random(r, way, 0, m));
    return prepare(r, way, m);
}

static bool needs_compression(const run *r, const problem *p) {
    bool is_auto = option_is(r->options, "method", "auto");
    if (option_integer(r->options, "starts") > 1 && is_auto) return true;
    if (option_is(r->options, "init", "auto")) return is_auto || p->space.pair_count > 0;
    return text_has_word(is_auto ? "random algebraic purest" : "algebraic purest", option_text(r->options, "init"));
}

static tenfold_status solve(run *r, const model_size *size) {
    const layout *on = &r->data.x.layout;
    problem p;
    TRY(constraints_of_run(r, &p.wanted));
    r->limits.keep_bases = has_nonneg(&p.wanted);
    route way = {.size = *size,
                 .polish = has_nonneg(&p.wanted) ? &ll1_nonnegative_als : &btd_als,
                 .settings = &p,
                 .prepare = prepare,
                 .make_start = make_start,
                 .start_on_core = btd_start_on_core,
                 .start_at_random = start_at_random,
                 .sweep = &btd_als,
                 .refine = option_is(r->options, "method", "auto") ? &btd_gauss_newton : NULL};
    if (option_is(r->options, "method", "gn")) way.polish = &btd_gauss_newton;
    TRY(warn_unless_unique(r->summary, size, on->order, on->shape));
    bool has_free_starts = !r->start || option_integer(r->options, "starts") > 1;
    if (search_plan(size, on->order, on->shape, &p.space) && has_free_starts && needs_compression(r, &p))
        TRY(compress(r, &r->shelf, p.space.ranks, &way.compressed));
    return solve_by_route(r, &way, 1 + (way.compressed && starts_from_purest(r, &p, 1)));
}

const solver btd_solver = {check, solve, .state_version = 2};
