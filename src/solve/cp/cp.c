/* The command cp. */
#include "solve/cp/route.h"

static tenfold_status complete_plan(pool *owner, plan *job) {
    model_size *size = &job->size;
    TRY(model_size_from_options(owner, job->options, TENFOLD_CP, job->order, job->shape, size));
    return cp_check_options(job);
}

static tenfold_status solve(run *r, const model_size *size) {
    route way;
    TRY(cp_route(r, size->terms, &way));
    return solve_by_route(r, &way, 1);
}

const solver cp_solver = {complete_plan, solve, .state_version = 3};
