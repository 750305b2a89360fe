#include "solve/parafac2/parafac2.h"

#include "solve/constraints/parse.h"
#include "solve/cost/steps.h"
#include "solve/driver/route.h"
#include "solve/parafac2/methods.h"
#include "solve/parafac2/search.h"
#include "solve/search/rough_fits.h"

static const method_row methods[] = {{"auto", &parafac2_extrapolated_als}, {"als", &parafac2_als}, {0}};

/* The options count the modes of C, B and A. */
static tenfold_status complete_plan(pool *owner, plan *job) {
    TRY(model_size_from_options(owner, job->options, job->size.kind, job->order, job->shape, &job->size));
    plan users = *job;
    users.order = 3;
    TRY(constraints_parse(&users));
    job->constraints =
        (constraints){{users.constraints.modes[1], users.constraints.modes[2]}, users.constraints.modes[0].nonneg};
    return plan_choose_method(job);
}

/* The search knows nothing of the signs of B and A. If they cost little over its error, it has found their minimum. */
static tenfold_status start_attempt(run *r, const void *unused, int64_t number, const model *m, double *good_enough) {
    const double small_cost = 1.02;
    (void)unused;
    if (number > 0) return parafac2_start_positive(run_key(r, "positive", number), r->problem.data->norm, m);
    TRY(parafac2_search(r, 0, m));
    TRY(run_measure(r, m, good_enough));
    *good_enough *= small_cost;
    return parafac2_prepare(r, m);
}

static tenfold_status make_start(run *r, const section *on, route *way, starting_point *start) {
    enum { ROUGH_SWEEPS = 20, WIDTH_FOR_ADMM = 10 };
    const dataset *data = r->problem.data;
    const constraints *limits = &r->problem.constraints;
    const model *m = &start->model;
    bool searches = r->plan->init == INIT_AUTO;
    if (searches && way->number == 0 && r->plan->is_auto && (limits->modes[0].nonneg || limits->modes[1].nonneg)) {
        double work = work_of_pass(data->type, data_pass_entries(data), WIDTH_FOR_ADMM * (double)m->size.terms);
        return best_of_rough_fits(
            r, on, &(rough_fits){start_attempt, NULL, way->polish, {ROUGH_SWEEPS, .tol = 1e-4}, work}, m);
    }
    TRY(searches ? parafac2_search(r, way->number, m)
                 : parafac2_start_random(run_key(r, "start", way->number), data->norm, m));
    return parafac2_prepare(r, m);
}

static tenfold_status solve(run *r) {
    const constraints *limits = &r->problem.constraints;
    route way = {r->plan->size, limits->modes[0].nonneg ? &parafac2_admm : r->plan->method, .make_start = make_start};
    r->limits = (form_limits){.keep_order = limits->modes[1].fixed};
    for (int n = 0; n < 2; n++) r->limits.keep_phases |= (unsigned)mode_keeps_sign(&limits->modes[n]) << n;
    TRY(data_survey(r->problem.data));
    return solve_by_route(r, &way, 1);
}

/* The search holds the bases of the compression, and those of the slices. */
static cost cost_of(const job_share *share, const plan *job) {
    enum { SEARCHING_FACTORS = 6 };
    method_cost own = parafac2_cost(share, job, &job->size);
    double fits = (double)plan_starts(job, 1);
    own.iteration.workspace_bytes +=
        (SEARCHING_FACTORS + fits) * factors_bytes(share, &job->size) + method_bytes(job, own, fits);
    return own.iteration;
}

static double passes(const job_share *share, const plan *job, int64_t iterations) {
    return (double)plan_starts(job, 1) * (2 * BASIS_ITERATIONS + 1 + (double)iterations * cost_of(share, job).passes);
}

const solver parafac2_solver = {methods, "auto random",          "nonneg",          complete_plan, solve, cost_of,
                                passes,  .usual_iterations = 10, .state_version = 1};
