/* Block terms: X ≈ Σᵣ Gᵣ ×₀ A₀ᵣ … ×_{N−1} A_{N−1}ᵣ. For ll1, each Gᵣ is Lᵣ × Lᵣ × 1. */
#include "solve/btd/btd.h"

#include <math.h>

#include "base/text.h"
#include "solve/btd/attempts.h"
#include "solve/btd/methods.h"
#include "solve/btd/purest.h"
#include "solve/btd/start.h"
#include "solve/constraints/parse.h"
#include "solve/missing/cost.h"
#include "solve/missing/guess.h"

static const method_row methods[] = {
    {"auto", &btd_als},
    {"auto", &btd_gauss_newton},
    {"auto", &ll1_nonnegative_als},
    {"als", &btd_als},
    {"als", &ll1_nonnegative_als},
    {"gn", &btd_gauss_newton},
    {0},
};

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
    TRY(constraints_parse(job));
    TRY(plan_choose_method(job));
    if (job->init == INIT_PUREST && !btd_core_space(size, job->order, job->shape, &(core_space){0}))
        return INVALID("--init purest would need a core on every process that is too large for these --blocks");
    return job->init == INIT_ALGEBRAIC ? check_algebraic(job, size) : TENFOLD_OK;
}

static tenfold_status start_at_random(run *r, const route *way, int64_t attempt, const model *m) {
    return btd_start_random(m, btd_attempt_key(r, way, attempt), r->problem.data->norm);
}

/* By default that start is the second for a model whose vectors are non-negative, as spectra are. */
static bool starts_from_purest(const plan *job, int64_t start) {
    if (job->init == INIT_PUREST) return start == 0;
    return start == 1 && job->constraints.modes[2].nonneg && job->init == INIT_AUTO && job->is_auto;
}

/* The raw maps are far from feasible, and would pull the vectors away in the first sweeps. So those are held at first.
 */
static tenfold_status start_from_purest(run *r, const section *outer, const route *way, const model *m) {
    static const stop_rules rough_fit = {100, .tol = 1e-3};
    section on = section_within(outer, "maps", NULL);
    run preparing = run_preparing(r, r->problem, rough_fit);
    preparing.problem.constraints.modes[2].fixed = true;
    TRY(ll1_start_purest(way->compressed, btd_attempt_key(r, way, 0), m));
    TRY(way->polish->prepare(r, m));
    return r->plan->is_constrained ? iterate(&preparing, &on, way->polish, start_at(m), NULL) : TENFOLD_OK;
}

/* The first start is the one that the user asked for. Further ones are algebraic, from other random mixtures, under
 * --init algebraic or where a search follows. Otherwise they are random. */
static tenfold_status make_start(run *r, const section *on, route *way, starting_point *start) {
    const model *m = &start->model;
    bool only_algebraic = r->plan->init == INIT_ALGEBRAIC;
    bool is_algebraic = only_algebraic || (r->plan->init == INIT_AUTO && (way->refine || way->number == 0));
    bool is_svd = way->number == 0 && r->plan->init == INIT_SVD;
    core_space space;
    btd_core_space(&m->size, m->layout.order, m->layout.shape, &space);
    way->planned = is_algebraic ? algebraic_attempts(&space) : 0;
    way->is_open = way->refine && !only_algebraic && !is_svd;
    if (way->compressed && starts_from_purest(r->plan, way->number)) return start_from_purest(r, on, way, m);
    if (way->compressed && (way->planned > 0 || way->is_open)) return search(r, on, way, m, NULL);
    TRY(guess_gaps(r, space.ranks));
    start->has_filled_gaps = true;
    TRY(is_svd ? btd_start_svd(r, btd_attempt_key(r, way, 0), m) : start_at_random(r, way, 0, m));
    return way->polish->prepare(r, m);
}

static bool has_use_for_core(const plan *job, bool has_start, core_space *space) {
    bool has_free_starts = !has_start || job->starts > 1;
    return has_free_starts && btd_core_space(&job->size, job->order, job->shape, space) &&
           btd_needs_compression(job, space);
}

static int usual_starts(const plan *job, bool has_core) {
    return 1 + (has_core && starts_from_purest(job, 1));
}

static tenfold_status solve(run *r) {
    const plan *job = r->plan;
    core_space space;
    route way = {.size = job->size,
                 .make_start = make_start,
                 .start_on_core = btd_start_on_core,
                 .start_at_random = start_at_random,
                 .builds_on_best = btd_builds_on_best,
                 .sweep = &btd_als,
                 .refine = job->is_auto ? &btd_gauss_newton : NULL};
    r->limits.keep_bases = job->is_constrained;
    TRY(run_choose_method(r, &way.polish));
    TRY(warn_unless_unique(r->summary, &job->size, job->order, job->shape));
    if (has_use_for_core(job, r->given != NULL, &space)) TRY(compress(r, &r->section, space.ranks, &way.compressed));
    TRY(data_survey(r->problem.data));
    return solve_by_route(r, &way, usual_starts(job, way.compressed != NULL));
}

cost block_terms_cost(const job_share *share, const plan *job) {
    enum { CORE_COPIES = 5 };
    const model_size *size = &job->size;
    core_space space;
    bool has_core = has_use_for_core(job, job->has_start, &space);
    double fits = (double)plan_starts(job, usual_starts(job, has_core));
    method_cost own = job->method->cost(share, job, size);
    double bytes = own.iteration.workspace_bytes;
    if (job->init == INIT_SVD) bytes = fmax(bytes, all_vectors_cost(share, size).workspace_bytes);
    bytes += fits * model_bytes(share, size) + method_bytes(job, own, fits);
    if (has_core) bytes = workspace_with_compression(share, space.ranks, CORE_COPIES, bytes);
    own.iteration.workspace_bytes = bytes;
    return own.iteration;
}

static cost cost_of(const job_share *share, const plan *job) {
    cost total = block_terms_cost(share, job);
    total.workspace_bytes = listed_terms_workspace(share, job, total.workspace_bytes);
    return total;
}

static double passes(const job_share *share, const plan *job, int64_t iterations) {
    core_space space;
    bool has_core = has_use_for_core(job, job->has_start, &space);
    return search_start_passes(share, job, has_core ? space.ranks : NULL) +
           (double)plan_starts(job, usual_starts(job, has_core)) * (double)iterations * cost_of(share, job).passes;
}

enum { STATE_VERSION = 4 };

const solver btd_solver = {methods, "auto random svd algebraic", "",           complete_plan, solve, cost_of,
                           passes,  .usual_iterations = 2,       STATE_VERSION};
const solver ll1_solver = {methods,      "auto random svd algebraic purest",
                           "nonneg",     complete_plan,
                           solve,        cost_of,
                           passes,       .usual_iterations = 2,
                           STATE_VERSION};
