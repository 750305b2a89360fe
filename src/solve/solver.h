/* What each command's solver provides. */
#pragma once

#include "solve/run.h"

/* A job as far as a file's header tells it. */
typedef struct request {
    tenfold_kind kind;
    const tenfold_options *options;
    tenfold_dtype type;
    int order;
    const int64_t *shape;
    bool has_start; /* a model, from the caller or the option "init" */
} request;

typedef struct solver {
    /* Refuses options that the solver cannot honour, and gives the model's size, or the least that it may have where
     * the solver chooses it. Local. */
    tenfold_status (*check)(pool *owner, const request *job, model_size *size);
    /* Leaves its result in r->best. Collective. */
    tenfold_status (*solve)(run *r, const model_size *size);
    /* To be raised with any change to what the solver keeps on its shelves, or to what that means. */
    int state_version;
} solver;

enum { RANK_USUAL_STARTS = 3 };

extern const solver cp_solver, rank_solver, tucker_solver, btd_solver;
const solver *solver_of(const char *command, tenfold_kind kind);

request request_of_run(const run *r, tenfold_kind kind);

/* The solver's check, after those that every solver shares. Local. */
MUST_CHECK tenfold_status request_check(pool *owner, const char *command, const request *job, model_size *size);
/* Refuses a value of the option that is not among the space-separated words that this kind of model takes. */
MUST_CHECK tenfold_status request_check_choice(const request *job, const char *option, const char *words);
/* Whether the option "init" names a file. */
bool init_is_file(const tenfold_options *options);
