#include "solve/checkpoint/inherit.h"

#include <math.h>

#include "base/json.h"
#include "solve/driver/iterate.h"

/* The plan for going on from a model: of its size, and under the objective that it was fitted to. */
static tenfold_status revise_plan(const checkpoint *file, run *r) {
    plan *revised = NULL;
    TRY(POOL_NEW(r->section.owner, 1, &revised));
    *revised = *r->plan;
    r->plan = revised;
    if (revised->by_accuracy) revised->size = r->given->model.size;
    revised->by_accuracy = false;
    if (!revised->shrinks || !checkpoint_inherits_plain_fit(file)) return TENFOLD_OK;
    revised->shrinks = false;
    if (!r->problem.data->missing) return TENFOLD_OK;
    return json_warn(r->summary, "%s is of a fit that was not shrunk, and goes on as one; delete it for --ridge auto",
                     revised->checkpoint);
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
    TRY(revise_plan(file, r));
    return run_set_provisional(r, &start->model);
}
