/* The commands btd and ll1: which start and which method. */
#include "base/text.h"
#include "solve/btd/methods.h"
#include "solve/btd/positive.h"
#include "solve/btd/search.h"
#include "solve/btd/start.h"
#include "solve/filling.h"
#include "solve/starts.h"

typedef struct problem {
    const model_size *size;
    constraints wanted;
    bool is_constrained, can_search;
    search_space *space;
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
    return option_is(job->options, "init", "algebraic") ? check_algebraic(job, size) : TENFOLD_OK;
}

/* The first start is the one that was asked for. The others are random, or algebraic from other mixtures where that is
 * all that was asked for or where a search goes on from them. */
static search_kind kind_of_search(const run *r, const problem *p, int64_t start) {
    bool refines = option_is(r->options, "method", "auto");
    bool only_algebraic = option_is(r->options, "init", "algebraic");
    bool is_free = !r->start && option_is(r->options, "init", "auto");
    if (!p->can_search) return (search_kind){0};
    return (search_kind){.algebraic =
                             p->space->pair_count > 0 && (only_algebraic || (is_free && (refines || start == 0))),
                         .random = refines && !only_algebraic,
                         .refines = refines};
}

static tenfold_status choose_start(run *r, const shelf *on, const problem *p, int64_t start, const model *m) {
    random_key key = run_key(r, "start", start);
    search_kind kind = kind_of_search(r, p, start);
    if (start == 0 && r->start) {
        model_copy(m, r->start);
        return p->is_constrained ? TENFOLD_OK : model_normalise(m, (form_limits){0});
    }
    if (start == 0 && option_is(r->options, "init", "svd")) return btd_start_svd(r, key, m);
    if (kind.algebraic || (kind.random && !p->is_constrained)) return search_terms(r, on, p->space, kind, key, m);
    return p->is_constrained ? ll1_start_positive(m, key, r->data.norm) : btd_start_random(m, key, r->data.norm);
}

static tenfold_status solve_start(run *r, const shelf *on, int64_t start, const void *context, const fit **result) {
    const problem *p = context;
    model m;
    TRY(model_create(on->owner, p->size, r->data.x.local.type, &r->data.x.layout, &m));
    if (!fit_is_saved(on)) {
        TRY(choose_start(r, on, p, start, &m));
        if (p->is_constrained) TRY(ll1_make_nonnegative(&m, &p->wanted));
    }
    if (option_is(r->options, "method", "gn")) return iterate(r, on, &btd_gauss_newton, NULL, &m, result);
    return iterate_filling(r, on, p->is_constrained ? &ll1_nonnegative_als : &btd_als, &p->wanted, &m, result);
}

static tenfold_status solve(run *r, const model_size *size) {
    const layout *on = &r->data.x.layout;
    search_space space;
    problem p = {size, .can_search = search_plan(size, on->order, on->shape, &space), .space = &space};
    contest starts;
    TRY(constraints_of_run(r, &p.wanted));
    p.is_constrained = r->limits.keep_bases = has_nonneg(&p.wanted);
    TRY(warn_unless_unique(r->summary, size, on->order, on->shape));
    TRY(best_of_starts(r, &r->shelf, max64(1, option_integer(r->options, "starts")), solve_start, &p, &starts));
    return contest_report(r, &starts);
}

const solver btd_solver = {check, solve};
