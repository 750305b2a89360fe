/* The command cp. */
#include "solve/cp/plan.h"

static tenfold_status check(pool *owner, const request *job, model_size *size) {
    TRY(model_size_from_options(owner, job->options, TENFOLD_CP, job->order, job->shape, size));
    return cp_check_options(job, size);
}

static tenfold_status solve(run *r, const model_size *size) {
    route way;
    TRY(cp_plan_route(r, size->terms, &way));
    return solve_by_route(r, &way, 1);
}

const solver cp_solver = {check, solve, .state_version = 2};
