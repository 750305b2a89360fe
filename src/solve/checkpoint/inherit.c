#include "solve/checkpoint/inherit.h"

#include <math.h>

#include "solve/driver/iterate.h"

/* The plan of a job that finds its model's size, with that size given. */
static tenfold_status settle_size(run *r, const model_size *size) {
    plan *sized = NULL;
    TRY(POOL_NEW(r->section.owner, 1, &sized));
    *sized = *r->plan;
    sized->size = *size;
    sized->by_accuracy = false;
    r->plan = sized;
    return TENFOLD_OK;
}

tenfold_status checkpoint_hand_over(const checkpoint *file, run *r) {
    const starting_point *inherited = checkpoint_inheritance(file);
    const plan *job = r->plan;
    starting_point *start = NULL;
    if (!inherited) return TENFOLD_OK;
    model_size size = job->chooses_rank || job->by_accuracy ? inherited->model.size : job->size;
    TRY(POOL_NEW(r->section.owner, 1, &start));
    start->history = inherited->history;
    tenfold_status status =
        start_for_data(r->section.owner, &inherited->model, NULL, &size, r->problem.data, &start->model);
    TRY(status_about(job->checkpoint, team_agree(r->team, status)));
    r->given = start;
    if (!plan_iterates(job)) return fit_directly(r, *start, NAN);
    if (job->by_accuracy) TRY(settle_size(r, &start->model.size));
    return run_set_provisional(r, &start->model);
}
