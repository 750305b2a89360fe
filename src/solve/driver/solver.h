/* What each command's solver provides. */
#pragma once

#include "solve/driver/run.h"

typedef struct solver {
    /* Refuses what the solver cannot honour, and gives the plan its model's size and its constraints. Local. */
    tenfold_status (*complete_plan)(pool *owner, plan *job);
    /* Leaves its result in r->best. Collective. */
    tenfold_status (*solve)(run *r, const model_size *size);
    /* To be raised with any change to what the solver keeps in its sections, or to what that means. */
    int state_version;
} solver;

enum { RANK_USUAL_STARTS = 3 };

extern const solver cp_solver, rank_solver, tucker_solver, btd_solver;

/* Refuses a value of the option that is not among the space-separated words that this kind of model takes. */
MUST_CHECK tenfold_status solver_check_choice(const plan *job, const char *option, const char *words);
