/* The attempts of the search for block terms. */
#pragma once

#include "solve/btd/sizes.h"
#include "solve/search/search.h"

typedef struct core_space {
    int64_t ranks[MAX_ORDER]; /* of the core */
    mode_pair pairs[MOST_MODE_PAIRS];
    int pair_count;
} core_space;

/* Chooses the core's size and the algebraic starts that it allows. False if the core would be too large. Local. */
bool btd_core_space(const model_size *size, int order, const int64_t *shape, core_space *result);
/* The attempts that those starts take. */
int64_t algebraic_attempts(const core_space *space);

/* As a route's `start_on_core`: the planned attempts are algebraic, and the others random or from widened terms. */
MUST_CHECK tenfold_status btd_start_on_core(run *small, const route *way, int64_t attempt, const model *m);
bool btd_builds_on_best(const route *way, bool is_on_core, int64_t attempt);
random_key btd_attempt_key(const run *r, const route *way, int64_t attempt);
/* Whether any start that the plan leaves to the solver is made on a compressed tensor. */
bool btd_needs_compression(const plan *job, const core_space *space);
