/* The command cp. */
#include "solve/cp/plan.h"

static tenfold_status check(pool *owner, const request *job, model_size *size) {
    TRY(model_size_from_options(owner, job->options, TENFOLD_CP, job->order, job->shape, size));
    return cp_check_options(job, size);
}

static tenfold_status solve(run *r, const model_size *size) {
    const compression *compressed = NULL;
    contest starts;
    TRY(cp_compress(r, size->terms, &compressed));
    TRY(cp_fit_starts(r, &r->shelf, compressed, size->terms, max64(1, option_integer(r->options, "starts")), &starts));
    return contest_report(r, &starts);
}

const solver cp_solver = {check, solve, .state_version = 2};
