#include "solve/parafac2/parafac2.h"

#include "solve/constraints/parse.h"
#include "solve/cost/steps.h"
#include "solve/driver/route.h"
#include "solve/parafac2/methods.h"
#include "solve/parafac2/search.h"
#include "solve/search/compress.h"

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

static tenfold_status make_start(run *r, const section *on, route *way, starting_point *start) {
    bool searches = r->plan->init == INIT_AUTO;
    TRY(searches ? parafac2_search(r, on, way->number, &start->model)
                 : parafac2_start_random(run_key(r, "start", way->number), r->problem.data->norm, &start->model));
    return parafac2_prepare(r, &start->model);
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
    return (double)plan_starts(job, 1) * (2 * COMPRESSION_SWEEPS + (double)iterations * cost_of(share, job).passes);
}

const solver parafac2_solver = {methods, "auto random",          "nonneg",          complete_plan, solve, cost_of,
                                passes,  .usual_iterations = 10, .state_version = 1};
