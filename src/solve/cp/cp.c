/* CP: X ≈ Σᵣ λᵣ aᵣ⁰ ∘ aᵣ¹ ∘ … ∘ aᵣᴺ⁻¹. */
#include "solve/cp/cp.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "solve/constraints/parse.h"
#include "solve/cp/algebraic.h"
#include "solve/cp/als.h"
#include "solve/cp/constrained.h"
#include "solve/cp/gradient.h"
#include "solve/cp/pruned.h"
#include "solve/cp/route.h"
#include "solve/missing/cost.h"
#include "solve/missing/regularised.h"
#include "solve/search/compress.h"

static const method_row methods[] = {
    {"auto", &cp_extrapolated_als},
    {"auto", &cp_extrapolated_constrained_als},
    {"als", &cp_als},
    {"als", &cp_constrained_als},
    {"gd", &cp_gd},
    {"lbfgs", &cp_lbfgs},
    {"gn", &cp_gn},
    {0},
};

tenfold_status cp_check_options(plan *job) {
    int64_t rank = job->size.terms;
    TRY(constraints_parse(job));
    TRY(plan_choose_method(job));
    if (job->init == INIT_ALGEBRAIC && !cp_algebraic_applies(job->order, job->shape, rank))
        return INVALID("--init algebraic needs two modes, or groups of neighbouring modes, at least as long as the "
                       "rank of %" PRId64 ", and the tensor is %s",
                       rank, shape_text(job->order, job->shape).text);
    for (int n = 0; n < job->order; n++)
        if (job->constraints.modes[n].orthogonal && rank > job->shape[n])
            return INVALID("--constraint orthogonal: mode %d has a length of %" PRId64
                           ", too short for a rank of %" PRId64,
                           n, job->shape[n], rank);
    return TENFOLD_OK;
}

static tenfold_status complete_plan(pool *owner, plan *job) {
    TRY(model_size_from_options(owner, job->options, job->size.kind, job->order, job->shape, &job->size));
    return cp_check_options(job);
}

static tenfold_status solve(run *r) {
    route way;
    TRY(cp_route(r, max64(r->plan->size.terms, r->plan->widest_rank), &way));
    way.size = r->plan->size;
    return solve_by_route(r, &way, 1);
}

/* A list's start fits a higher rank first. */
static double listed_workspace(const job_share *share, const plan *job, double solving) {
    const model_size *size = &job->size;
    bool has_gaps = share->listed->unlisted_are_missing;
    int64_t pruned = cp_starts_pruned(job, has_gaps) ? cp_overcomplete_rank(size->terms) : size->terms;
    int64_t rank = has_gaps ? job->order + regularised_rank(job) : pruned;
    return fmax(solving + (method_alternates(job->method) ? 0 : listed_filling_bytes(share, size)),
                listed_fit_bytes(share, rank) + listed_filling_bytes(share, size) +
                    (rank > size->terms ? factors_bytes(share, size) : 0));
}

static cost cost_of(const job_share *share, const plan *job) {
    enum { CORE_COPIES = 3 };
    const model_size *size = &job->size;
    int64_t core_shape[MAX_ORDER];
    method_cost own = job->method->cost(share, job, size);
    double fits = (double)plan_starts(job, 1);
    double bytes = own.iteration.workspace_bytes;
    if (job->init == INIT_SVD) bytes = fmax(bytes, all_vectors_cost(share, size).workspace_bytes);
    bytes += (1 + fits) * factors_bytes(share, size) + method_bytes(job, own, fits);
    if (cp_core_shape(job, job->has_start, size->terms, core_shape))
        bytes = workspace_with_compression(share, core_shape, CORE_COPIES, bytes);
    own.iteration.workspace_bytes = share->listed ? listed_workspace(share, job, bytes) : bytes;
    return own.iteration;
}

static double start_passes(const job_share *share, const plan *job) {
    int64_t core_shape[MAX_ORDER];
    bool compresses = !job->has_start && cp_core_shape(job, false, job->size.terms, core_shape);
    return search_start_passes(share, job, compresses ? core_shape : NULL);
}

static double passes(const job_share *share, const plan *job, int64_t iterations) {
    return start_passes(share, job) + (double)plan_starts(job, 1) * (double)iterations * cost_of(share, job).passes;
}

const solver cp_solver = {methods, "auto random svd algebraic", ALL_CONSTRAINTS,   complete_plan, solve, cost_of,
                          passes,  .usual_iterations = 2,       .state_version = 4};
