/* The commands btd and ll1: which start and which method. */
#include "base/text.h"
#include "solve/btd/methods.h"
#include "solve/btd/positive.h"
#include "solve/btd/purest.h"
#include "solve/btd/search.h"
#include "solve/btd/start.h"
#include "solve/compress/guess.h"
#include "solve/starts.h"

typedef struct problem {
    const model_size *size;
    constraints wanted;
    search_space space;
    const compression *compressed; /* NULL where there is no search */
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

static tenfold_status prepare(run *r, const void *wanted, const model *m) {
    (void)r;
    return has_nonneg(wanted) ? ll1_make_nonnegative(m, wanted) : model_normalise(m, (form_limits){0});
}

static tenfold_status start_at_random(const run *r, const constraints *wanted, random_key key, const model *m) {
    return has_nonneg(wanted) ? ll1_start_positive(m, key, r->data.norm) : btd_start_random(m, key, r->data.norm);
}

static tenfold_status randomise(run *r, const search_request *request, int64_t attempt, const model *m) {
    return start_at_random(r, request->settings, btd_attempt_key(r, request, attempt), m);
}

static const method *sweeping_method(const problem *p) {
    return has_nonneg(&p->wanted) ? &ll1_nonnegative_als : &btd_als;
}

/* The first start is the one that was asked for. The others are random, or algebraic from other mixtures where that is
 * all that was asked for or where a search goes on from them. */
static search_request request_for(const run *r, const problem *p, int64_t start) {
    bool is_auto = option_is(r->options, "method", "auto");
    bool only_algebraic = option_is(r->options, "init", "algebraic");
    bool is_free = !r->start && option_is(r->options, "init", "auto");
    bool is_asked_for = start == 0 && (r->start || option_is(r->options, "init", "svd"));
    bool is_algebraic = only_algebraic || (is_free && (is_auto || start == 0));
    return (search_request){p->compressed,
                            start,
                            &p->wanted,
                            btd_start_on_core,
                            .planned = is_algebraic && !is_asked_for ? algebraic_attempts(&p->space) : 0,
                            .is_open = is_auto && !only_algebraic && !is_asked_for,
                            .sweep = &btd_als,
                            .refine = is_auto ? &btd_gauss_newton : NULL,
                            .prepare = prepare,
                            .randomise = randomise,
                            .polish = sweeping_method(p)};
}

static bool searches(const search_request *request) {
    return request->planned > 0 || request->is_open;
}

/* By default that start is the second for a model whose vectors are non-negative, as spectra are. */
static bool starts_from_purest(const run *r, const problem *p, int64_t start) {
    if (option_is(r->options, "init", "purest")) return start == 0 && !r->start;
    return start == 1 && p->wanted.modes[2].nonneg && option_is(r->options, "init", "auto") &&
           option_is(r->options, "method", "auto");
}

/* The maps of a raw start are far from feasible, and would pull its vectors away in the first sweeps. */
static tenfold_status fit_maps(run *r, const shelf *outer, constraints wanted, const model *m) {
    shelf on = shelf_within(outer, "maps", NULL);
    run preparing = run_preparing(r, (stop_rules){100, .tol = 1e-3});
    TRY(prepare(r, &wanted, m));
    wanted.modes[2].fixed = true;
    return has_nonneg(&wanted) ? iterate(&preparing, &on, &ll1_nonnegative_als, &wanted, m, NULL) : TENFOLD_OK;
}

static tenfold_status make_start(run *r, const shelf *on, const problem *p, int64_t start, const model *m) {
    search_request request = request_for(r, p, start);
    random_key key = run_key(r, "start", start);
    if (p->compressed && starts_from_purest(r, p, start)) {
        TRY(ll1_start_purest(p->compressed, key, m));
        return fit_maps(r, on, p->wanted, m);
    }
    if (p->compressed && searches(&request)) return search(r, on, &request, m);
    if (start == 0 && r->start) {
        model_copy(m, r->start);
    } else {
        TRY(guess_gaps(r, p->space.ranks));
        bool is_svd = start == 0 && option_is(r->options, "init", "svd");
        TRY(is_svd ? btd_start_svd(r, key, m) : start_at_random(r, &p->wanted, key, m));
    }
    return prepare(r, &p->wanted, m);
}

static tenfold_status solve_start(run *r, const shelf *on, int64_t start, const void *context, const fit **result) {
    const problem *p = context;
    model m;
    TRY(model_create(on->owner, p->size, r->data.x.local.type, &r->data.x.layout, &m));
    if (!fit_is_saved(on)) TRY(make_start(r, on, p, start, &m));
    if (option_is(r->options, "method", "gn")) return iterate(r, on, &btd_gauss_newton, NULL, &m, result);
    return iterate(r, on, sweeping_method(p), &p->wanted, &m, result);
}

static tenfold_status solve(run *r, const model_size *size) {
    const layout *on = &r->data.x.layout;
    problem p = {.size = size};
    compression compressed;
    contest starts;
    bool can_search = search_plan(size, on->order, on->shape, &p.space);
    TRY(constraints_of_run(r, &p.wanted));
    r->limits.keep_bases = has_nonneg(&p.wanted);
    TRY(warn_unless_unique(r->summary, size, on->order, on->shape));
    int64_t count = option_given(r->options, "starts") ? option_integer(r->options, "starts")
                                                       : 1 + (can_search && starts_from_purest(r, &p, 1));
    search_request first = request_for(r, &p, 0);
    search_request last = request_for(r, &p, count - 1);
    if (can_search && (searches(&first) || searches(&last) || starts_from_purest(r, &p, 0))) {
        TRY(compress(r, &r->shelf, p.space.ranks, &compressed));
        p.compressed = &compressed;
    }
    TRY(best_of_starts(r, &r->shelf, count, solve_start, &p, &starts));
    return contest_report(r, &starts);
}

const solver btd_solver = {check, solve, .state_version = 2};
