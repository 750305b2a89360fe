/* A user's request, and the plan that it becomes. */
#pragma once

#include "solve/driver/solver.h"

/* All false for a tensor that is not held as a list. */
typedef struct list_facts {
    bool is_sparse, unlisted_are_missing, lists_gaps;
} list_facts;

/* A job as far as a file's header tells it. */
typedef struct request {
    bool chooses_rank;
    tenfold_kind kind;
    const tenfold_options *options; /* which must outlive the plan */
    tenfold_dtype type;
    int order;
    const int64_t *shape;
    const json_t *description;
    bool has_model; /* to start from, in place of the option "init" */
    list_facts listing;
    const struct stack *stack; /* of a model of several parts */
} request;

/* Refuses options that cannot be honoured. Local. */
MUST_CHECK tenfold_status request_plan(pool *owner, const request *given, plan *result);
/* Decides whether a sparse tensor stays so. To be called again when the plan's centring changes. Local. */
void plan_settle_storage(list_facts listing, plan *job);
/* Whether the option "init" is a file, and no word such as "random". */
bool options_name_start_file(const tenfold_options *options);

/* NULL for a command that fits no model. */
const solver *solver_named(const char *command);
