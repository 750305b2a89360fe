#include "solve/cp/plan.h"

#include <inttypes.h>

#include "base/text.h"
#include "solve/compress/guess.h"
#include "solve/cp/algebraic.h"
#include "solve/cp/als.h"
#include "solve/cp/constrained.h"
#include "solve/cp/feasible.h"
#include "solve/cp/gradient.h"
#include "solve/cp/start.h"
#include "solve/search.h"

/* Above this rank the search's R³ flops on one process take longer than the fit that they would shorten. */
enum { MOST_SEARCHED_RANK = 256 };

typedef struct cp_plan {
    model_size size;
    const compression *compressed; /* may be NULL */
    const constraints *limits;
} cp_plan;

tenfold_status cp_check_options(const request *job, const model_size *size) {
    const tenfold_options *options = job->options;
    TRY(request_check_choice(job, "method", "auto als gd lbfgs gn"));
    if (option_given(options, "learning-rate") && !option_is(options, "method", "gd"))
        return INVALID("--learning-rate is for --method gd, not %s", option_text(options, "method"));
    if (option_is(options, "init", "algebraic") && !cp_algebraic_applies(job->order, job->shape, size->terms))
        return INVALID("--init algebraic needs two modes, or groups of neighbouring modes, at least as long as the "
                       "rank of %" PRId64 ", and the tensor is %s",
                       size->terms, shape_text(job->order, job->shape).text);
    return cp_constrained_check(job, size);
}

/* A raw start would lose its weak components to a penalty, and be trapped by those of the wrong sign. */
static bool fits_on_core(const tenfold_options *options) {
    return option_is(options, "method", "auto") || option_given(options, "constraint");
}

/* Columns to spare make the subspaces settle sooner. No mode can have a higher rank than the product of the others',
 * and the two longest keep theirs for the algebraic start. */
static bool limit_core(int order, const int64_t *shape, int64_t rank, int64_t *core_shape) {
    int64_t least[MAX_ORDER] = {0};
    for (int n = 0; n < order; n++) {
        int longer = 0;
        for (int k = 0; k < order; k++) longer += shape[k] > shape[n] || (shape[k] == shape[n] && k < n);
        core_shape[n] = min64(shape[n], rank + max64(2, rank / 5));
        least[n] = longer < 2 ? rank : 2;
    }
    bool fits = compression_limit_ranks(order, least, core_shape);
    int64_t entries = size_product(order, core_shape);
    for (int n = 0; n < order; n++) core_shape[n] = min64(core_shape[n], entries / core_shape[n]);
    return fits;
}

bool cp_core_shape(const request *job, int64_t rank, int64_t *core_shape) {
    bool fits = limit_core(job->order, job->shape, rank, core_shape);
    if (option_is(job->options, "init", "algebraic")) return true;
    bool has_free_starts =
        !job->has_start || (option_integer(job->options, "starts") > 1 && !option_given(job->options, "fix"));
    if (!fits || rank > MOST_SEARCHED_RANK || !has_free_starts || !fits_on_core(job->options)) return false;
    return size_product(job->order, core_shape) <= size_product(job->order, job->shape) / 4 ||
           cp_algebraic_applies(job->order, core_shape, rank) ||
           search_is_small(job->type, job->order, job->shape, rank);
}

tenfold_status cp_compress(run *r, int64_t rank, const compression **result) {
    request job = request_of_run(r, TENFOLD_CP);
    int64_t core_shape[MAX_ORDER];
    compression *c = NULL;
    *result = NULL;
    if (!cp_core_shape(&job, rank, core_shape)) return TENFOLD_OK;
    TRY(POOL_NEW(r->shelf.owner, 1, &c));
    *result = c;
    return compress(r, &r->shelf, core_shape, c);
}

static const method *choose_method(const run *r) {
    static const method *const all_at_once[] = {&cp_gd, &cp_lbfgs, &cp_gn};
    bool is_auto = option_is(r->options, "method", "auto");
    for (int i = 0; i < COUNT_OF(all_at_once); i++)
        if (option_is(r->options, "method", all_at_once[i]->name)) return all_at_once[i];
    if (cp_has_constraints(r->options) || r->data.mask)
        return is_auto ? &cp_extrapolated_constrained_als : &cp_constrained_als;
    return is_auto ? &cp_extrapolated_als : &cp_als;
}

static tenfold_status prepare(run *r, const void *limits, const model *m) {
    if (!cp_has_constraints(r->options) && !r->data.mask) return model_unit_columns(m);
    TRY(cp_condition_start(r, limits, m));
    return cp_make_feasible(limits, m);
}

/* A fresh start takes turns with the best model so far, in which one component gives way to a random one. The search's
 * starts count downwards from that of plain ALS, apart from those of --starts. */
static tenfold_status randomise(run *r, const search_request *request, int64_t attempt, const model *m) {
    if (!request->is_open) return cp_start_random(r, request->number, m);
    if (attempt == 0 || attempt % 2 == 1) return cp_start_random(r, attempt == 1 ? 0 : -1 - attempt, m);
    random_key key = run_key(r, "replacement", attempt);
    int64_t j = (int64_t)(random_uniform(key, 0) * (double)m->size.terms) % m->size.terms;
    for (int n = 0; n < m->layout.order; n++) {
        factor column = factor_columns(&m->factors[n], j, 1);
        factor_randomise(&column, random_branch(key, n));
    }
    m->weights[j] = 0;
    return model_unit_columns(m);
}

/* The first start is the one that was asked for. The others are random, so that their agreement means something. */
static tenfold_status start_on_core(run *small, const search_request *request, int64_t attempt, const model *m) {
    if (attempt > 0 || request->number > 0 || option_is(small->options, "init", "random"))
        return randomise(small, request, attempt, m);
    if (option_is(small->options, "init", "svd")) return cp_start_svd(small, 0, m);
    return cp_algebraic_applies(m->layout.order, m->layout.shape, m->size.terms) ? cp_start_algebraic(small, 0, m)
                                                                                 : randomise(small, request, 0, m);
}

static tenfold_status make_start(run *r, const shelf *on, const cp_plan *plan, int64_t start, const model *m) {
    const tenfold_options *options = r->options;
    bool is_free = start == 0 && option_is(options, "init", "auto");
    if (plan->compressed && (fits_on_core(options) || start == 0)) {
        search_request request = {plan->compressed,
                                  start,
                                  plan->limits,
                                  start_on_core,
                                  .planned = 1,
                                  .is_open = is_free && option_is(options, "method", "auto"),
                                  .sweep = &cp_als,
                                  .refine = fits_on_core(options) ? &cp_gn : NULL,
                                  .prepare = prepare,
                                  .randomise = randomise,
                                  .polish = choose_method(r)};
        return search(r, on, &request, m);
    }
    int64_t ranks[MAX_ORDER];
    limit_core(m->layout.order, m->layout.shape, m->size.terms, ranks);
    bool is_svd = start == 0 && option_is(options, "init", "svd");
    is_svd |= is_free && (r->data.mask || cp_has_constraints(options));
    if (is_svd) TRY(guess_gaps(r, ranks));
    TRY(is_svd ? cp_start_svd(r, start, m) : cp_start_random(r, start, m));
    return prepare(r, plan->limits, m);
}

static tenfold_status solve_start(run *r, const shelf *on, int64_t start, const void *problem, const fit **result) {
    static const bool answers[] = {false, true};
    const cp_plan *plan = problem;
    const method *how = choose_method(r);
    bool is_given = start == 0 && r->start;
    model m;
    TRY(model_create(on->owner, &plan->size, r->data.x.local.type, &r->data.x.layout, &m));
    if (is_given) model_copy(&m, r->start);
    if (is_given && how->refresh) TRY(prepare(r, plan->limits, &m));
    if (!is_given && !fit_is_saved(on)) TRY(make_start(r, on, plan, start, &m));
    /* Plain descent is defined on the user's own scaling. */
    if (how == &cp_gd) return iterate(r, on, how, &answers[is_given && r->start_history.count == 0], &m, result);
    return iterate(r, on, how, how->refresh ? plan->limits : NULL, &m, result);
}

tenfold_status cp_fit_starts(run *r, const shelf *on, const compression *compressed, int64_t rank, int64_t count,
                             contest *result) {
    constraints limits;
    TRY(constraints_of_run(r, &limits));
    for (int n = 0; n < r->data.x.layout.order; n++) {
        r->limits.keep_order |= limits.modes[n].fixed;
        if (limits.modes[n].fixed || limits.modes[n].nonneg) r->limits.keep_phases |= 1U << n;
    }
    cp_plan plan = {{TENFOLD_CP, rank, NULL}, compressed, &limits};
    return best_of_starts(r, on, count, solve_start, &plan, result);
}
