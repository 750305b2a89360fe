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

static bool has_constraints(const tenfold_options *options) {
    return option_given(options, "constraint") || option_given(options, "fix");
}

static tenfold_status check_constraints(const request *job, const model_size *size) {
    const char *name = option_text(job->options, "method");
    constraints limits;
    TRY(constraints_parse(job, ALL_CONSTRAINTS, &limits));
    if (has_constraints(job->options) && !text_has_word("auto als", name))
        return INVALID("--method %s cannot honour --%s; als and auto can", name,
                       option_given(job->options, "constraint") ? "constraint" : "fix");
    for (int n = 0; n < job->order; n++)
        if (limits.modes[n].orthogonal && size->terms > job->shape[n])
            return INVALID("--constraint orthogonal: mode %d has a length of %" PRId64
                           ", too short for a rank of %" PRId64,
                           n, job->shape[n], size->terms);
    return TENFOLD_OK;
}

tenfold_status cp_check_options(const request *job, const model_size *size) {
    const tenfold_options *options = job->options;
    TRY(request_check_choice(job, "method", "auto als gd lbfgs gn"));
    if (option_given(options, "learning-rate") && !option_is(options, "method", "gd"))
        return INVALID("--learning-rate is for --method gd, not %s", option_text(options, "method"));
    if (option_is(options, "init", "algebraic") && !cp_algebraic_applies(job->order, job->shape, size->terms))
        return INVALID("--init algebraic needs two modes, or groups of neighbouring modes, at least as long as the "
                       "rank of %" PRId64 ", and the tensor is %s",
                       size->terms, shape_text(job->order, job->shape).text);
    return check_constraints(job, size);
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

static const method *choose_method(const run *r) {
    static const method *const all_at_once[] = {&cp_gd, &cp_lbfgs, &cp_gn};
    bool is_auto = option_is(r->options, "method", "auto");
    for (int i = 0; i < COUNT_OF(all_at_once); i++)
        if (option_is(r->options, "method", all_at_once[i]->name)) return all_at_once[i];
    if (has_constraints(r->options) || r->data.mask)
        return is_auto ? &cp_extrapolated_constrained_als : &cp_constrained_als;
    return is_auto ? &cp_extrapolated_als : &cp_als;
}

static tenfold_status prepare(run *r, const route *way, const model *m) {
    if (!way->polish->refresh) return cp_balance(m);
    if (!way->settings) return model_unit_columns(m);
    TRY(cp_condition_start(r, way->settings, m));
    return cp_make_feasible(way->settings, m);
}

/* A fresh start takes turns with the best model so far, in which one component gives way to a random one. The first
 * fresh one is that of plain ALS, and the others have numbers apart from those of --starts. */
static tenfold_status start_at_random(run *r, const route *way, int64_t attempt, const model *m) {
    if (!way->is_open) return cp_start_random(r, way->number, m);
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
static tenfold_status start_on_core(run *small, const route *way, int64_t attempt, const model *m) {
    bool is_first = attempt == 0 && way->number == 0 && !option_is(small->options, "init", "random");
    if (is_first && option_is(small->options, "init", "svd")) return cp_start_svd(small, 0, m);
    if (is_first && cp_algebraic_applies(m->layout.order, m->layout.shape, m->size.terms))
        return cp_start_algebraic(small, 0, m);
    return start_at_random(small, way, attempt, m);
}

static tenfold_status make_start(run *r, const shelf *on, route *way, const model *m) {
    bool is_free = way->number == 0 && option_is(r->options, "init", "auto");
    bool is_svd = (way->number == 0 && option_is(r->options, "init", "svd")) ||
                  (is_free && (r->data.mask || has_constraints(r->options)));
    int64_t ranks[MAX_ORDER];
    way->is_open = is_free && option_is(r->options, "method", "auto");
    if (way->compressed && (way->refine || way->number == 0)) return search(r, on, way, m);
    limit_core(m->layout.order, m->layout.shape, m->size.terms, ranks);
    if (is_svd) TRY(guess_gaps(r, ranks));
    TRY(is_svd ? cp_start_svd(r, 0, m) : cp_start_random(r, way->number, m));
    return prepare(r, way, m);
}

/* Plain descent is defined on the user's own scaling. */
tenfold_status cp_plan_route(run *r, int64_t rank, route *result) {
    request job = request_of_run(r, TENFOLD_CP);
    const method *how = choose_method(r);
    int64_t core_shape[MAX_ORDER];
    constraints *limits = NULL;
    TRY(POOL_NEW(r->shelf.owner, 1, &limits));
    TRY(constraints_of_run(r, limits));
    for (int n = 0; n < job.order; n++) {
        r->limits.keep_order |= limits->modes[n].fixed;
        if (limits->modes[n].fixed || limits->modes[n].nonneg) r->limits.keep_phases |= 1U << n;
    }
    *result = (route){.size = {TENFOLD_CP, rank, NULL},
                      .polish = how,
                      .settings = how->step == cp_constrained_als.step ? limits : NULL,
                      .prepare = prepare,
                      .takes_start_raw = how == &cp_gd,
                      .make_start = make_start,
                      .start_on_core = start_on_core,
                      .start_at_random = start_at_random,
                      .planned = 1,
                      .sweep = &cp_als,
                      .refine = fits_on_core(r->options) ? &cp_gn : NULL};
    return cp_core_shape(&job, rank, core_shape) ? compress(r, &r->shelf, core_shape, &result->compressed) : TENFOLD_OK;
}
