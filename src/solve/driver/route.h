/* The one route to a good answer, for every kind of model: guess the gaps, compress, search on the core, and polish
 * under the true objective. A solver says here what its model and the options bring to it. All is collective. */
#pragma once

#include "solve/driver/iterate.h"

struct route;
/* Overwrites a model of the run's tensor. In a search it holds the best one so far, if the attempt builds on it. */
typedef tenfold_status starter(run *r, const struct route *way, int64_t attempt, const model *m);

typedef struct route {
    model_size size;
    const method *polish;

    /* Makes and prepares any start but the given one, as a rule by a search. It has its own copy of the route. */
    tenfold_status (*make_start)(run *r, const section *on, struct route *way, starting_point *start);
    int64_t number;     /* of that start */
    const model *first; /* what the solver has found for start 0, if anything */

    /* For the search. Its first `planned` attempts on the core are not random and tend to share their mistakes, so
     * their agreement proves nothing. */
    const struct compression *compressed;
    starter *start_on_core, *start_at_random;
    /* Which of their attempts read the best model; NULL if none does. The others need not wait for it. */
    bool (*builds_on_best)(const struct route *way, bool is_on_core, int64_t attempt);
    int64_t planned;
    bool is_open;      /* more attempts may follow those; otherwise there is no second stage either */
    bool recompresses; /* after the search, which may then be shorter */
    const method *sweep;
    const method *refine; /* after a few sweeps; NULL to compare the starts as they are */
} route;

/* Takes the route from as many starts as the plan says, or else the `usual` number, with a report in the summary. Start
 * 0 is the run's given one, if that is of the route's size. */
MUST_CHECK tenfold_status solve_by_route(run *r, const route *way, int64_t usual);

/* A row of that report. A NaN is left out. */
typedef struct start_row {
    int64_t number, iterations;
    double error, deviance, match;
} start_row;

MUST_CHECK tenfold_status summarise_start(json_t *summary, start_row start);
