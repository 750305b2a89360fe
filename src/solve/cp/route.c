#include "solve/cp/route.h"

#include "solve/cp/algebraic.h"
#include "solve/cp/als.h"
#include "solve/cp/gradient.h"
#include "solve/cp/pruned.h"
#include "solve/cp/recompress.h"
#include "solve/cp/start.h"
#include "solve/missing/guess.h"
#include "solve/search/search.h"

/* Above this rank the search's R³ flops on one process take longer than the fit that they would shorten. */
enum { MOST_SEARCHED_RANK = 256 };

/* A raw start would lose its weak components to a penalty, and be trapped by those of the wrong sign. */
static bool fits_on_core(const plan *job) {
    return job->is_auto || job->is_constrained;
}

/* No mode can have a higher rank than the product of the others', and the two longest keep theirs for the algebraic
 * start. */
static bool limit_core(int order, const int64_t *shape, int64_t rank, int64_t *core_shape) {
    int64_t least[MAX_ORDER] = {0};
    for (int n = 0; n < order; n++) {
        int longer = 0;
        for (int k = 0; k < order; k++) longer += shape[k] > shape[n] || (shape[k] == shape[n] && k < n);
        core_shape[n] = min64(shape[n], oversampled_rank(rank));
        least[n] = longer < 2 ? rank : 2;
    }
    bool fits = compression_limit_ranks(order, least, core_shape);
    int64_t entries = size_product(order, core_shape);
    for (int n = 0; n < order; n++) core_shape[n] = min64(core_shape[n], entries / core_shape[n]);
    return fits;
}

/* Compressing holds the tensor contracted in all modes but one. For a sparse one that may dwarf all else. */
static bool compresses_cheaply(const plan *job, const int64_t *core_shape) {
    const double most_numbers = 1 << 22;
    bool is_cheap = true;
    for (int n = 0; n < job->order; n++)
        is_cheap &=
            shape_places(job->order, core_shape) / (double)core_shape[n] * (double)job->shape[n] <= most_numbers;
    return is_cheap;
}

bool cp_core_shape(const plan *job, bool has_start, int64_t rank, int64_t *core_shape) {
    enum { LEAST_SHRINKING = 4 }; /* for a core to be worth its passes by its size alone */
    bool fits = limit_core(job->order, job->shape, rank, core_shape);
    if (job->init == INIT_ALGEBRAIC) return true;
    bool has_free_starts = !has_start || (job->starts > 1 && !job->has_fixed_modes);
    if (!job->traits.has_slabs && (job->init == INIT_AUTO || !compresses_cheaply(job, core_shape))) return false;
    if (!fits || rank > MOST_SEARCHED_RANK || !has_free_starts || !fits_on_core(job)) return false;
    return size_product(job->order, core_shape) <= size_product(job->order, job->shape) / LEAST_SHRINKING ||
           cp_algebraic_applies(job->order, core_shape, rank) ||
           search_is_small(job->type, job->order, job->shape, rank);
}

bool cp_starts_pruned(const plan *job, bool has_gaps) {
    return !job->traits.has_slabs && job->init == INIT_AUTO && (fits_on_core(job) || has_gaps);
}

static bool builds_on_best(const route *way, bool is_on_core, int64_t attempt) {
    (void)is_on_core;
    return way->is_open && attempt > 0 && attempt % 2 == 0;
}

/* Attempts alternate between a new random start, and the best model so far with one component replaced at random.
 * The first random start is the one that plain ALS would use. The others take negative numbers, so that they differ
 * from those of --starts. */
static tenfold_status start_at_random(run *r, const route *way, int64_t attempt, const model *m) {
    if (!way->is_open) return cp_start_random(r, way->number, m);
    if (!builds_on_best(way, true, attempt)) return cp_start_random(r, attempt == 1 ? 0 : -1 - attempt, m);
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
    bool is_first = attempt == 0 && way->number == 0 && small->plan->init != INIT_RANDOM;
    if (is_first && small->plan->init == INIT_SVD) return cp_start_svd(small, 0, m);
    if (is_first && cp_algebraic_applies(m->layout.order, m->layout.shape, m->size.terms))
        return cp_start_algebraic(small, 0, m);
    return start_at_random(small, way, attempt, m);
}

static tenfold_status start_by_search(run *r, const section *on, const route *way, const model *m) {
    bool leaves_signal = true;
    if (!recompression_has_begun(on)) TRY(search(r, on, way, m, &leaves_signal));
    return way->recompresses && leaves_signal ? cp_recompress(r, on, m) : TENFOLD_OK;
}

static tenfold_status make_start(run *r, const section *on, route *way, starting_point *start) {
    const plan *job = r->plan;
    const dataset *data = r->problem.data;
    const model *m = &start->model;
    bool is_plain = !data->missing && !plan_has_constraints(job) && job->ridge == 0;
    bool is_free = way->number == 0 && job->init == INIT_AUTO;
    bool is_svd = (way->number == 0 && job->init == INIT_SVD) || (is_free && !is_plain);
    int64_t ranks[MAX_ORDER];
    way->is_open = is_free && job->is_auto;
    way->recompresses = job->is_auto && is_plain && recompression_pays(job, m->size.terms);
    if (way->compressed && (way->refine || way->number == 0)) return start_by_search(r, on, way, m);
    limit_core(m->layout.order, m->layout.shape, m->size.terms, ranks);
    if (cp_starts_pruned(job, data->missing > 0)) {
        TRY(cp_start_pruned(r, on, way->number, m));
        if (data->missing) TRY(search_from(r, on, way, m));
    } else {
        start->has_filled_gaps = is_svd && data->traits.has_slabs;
        if (start->has_filled_gaps) TRY(guess_gaps(r, ranks));
        TRY(is_svd ? cp_start_svd(r, 0, m) : cp_start_random(r, way->number, m));
    }
    return way->polish->prepare(r, m);
}

tenfold_status cp_route(run *r, int64_t rank, route *result) {
    int64_t core_shape[MAX_ORDER];
    for (int n = 0; n < r->plan->order; n++) {
        const mode_constraint *limit = &r->problem.constraints.modes[n];
        r->limits.keep_order |= limit->fixed;
        if (mode_keeps_sign(limit)) r->limits.keep_phases |= 1U << n;
    }
    *result = (route){.size = CP_SIZE(rank),
                      .make_start = make_start,
                      .start_on_core = start_on_core,
                      .start_at_random = start_at_random,
                      .builds_on_best = builds_on_best,
                      .planned = 1,
                      .sweep = &cp_als,
                      .refine = fits_on_core(r->plan) ? &cp_gn : NULL};
    TRY(run_choose_method(r, &result->polish));
    bool compresses = cp_core_shape(r->plan, r->given != NULL, rank, core_shape);
    if (compresses) TRY(compress(r, &r->section, core_shape, &result->compressed));
    return data_survey(r->problem.data);
}
