/* The search for a good start, for every kind of model.
 *
 * It makes attempts on the compressed tensor, where they cost little, with neither gaps nor constraints. If the tensor
 * is small it goes on with attempts on the tensor itself, under the true objective. Each stage ends when only noise is
 * left, when the best fit keeps coming back, or when its budget of counted work is spent. The root does the fitting. */
#pragma once

#include "solve/compress/compress.h"
#include "solve/iterate.h"

typedef struct search_request {
    const compression *compressed;
    int64_t number;       /* of the start that is wanted, which chooses the random numbers */
    const void *settings; /* the solver's, which `polish` gets too */

    /* On the core. `start` overwrites `m`, which holds the best model so far. The first `planned` starts are not
     * random and tend to share their mistakes, so their agreement proves nothing. */
    tenfold_status (*start)(run *small, const struct search_request *request, int64_t attempt, const model *m);
    int64_t planned;
    bool is_open; /* more attempts may follow those; otherwise there is no second stage either */
    const method *sweep;
    const method *refine; /* after a few sweeps; NULL to compare the starts as they are */

    /* On the tensor. `prepare` turns any model into a start for `polish` that meets the constraints. */
    tenfold_status (*prepare)(run *r, const void *settings, const model *m);
    tenfold_status (*randomise)(run *r, const struct search_request *request, int64_t attempt, const model *m);
    const method *polish; /* NULL for no second stage */
} search_request;

/* Overwrites a model on the run's layout with the best that it finds, prepared. That is the run's draft meanwhile. It
 * keeps its progress on the shelf, pauses the run, and may return RUN_STOPPED. Collective. */
MUST_CHECK tenfold_status search(run *r, const shelf *on, const search_request *request, const model *m);

/* Whether a tensor is small enough for the second stage, under a model whose widest factor has that many columns. */
bool search_is_small(tenfold_dtype type, int order, const int64_t *shape, int64_t width);
/* For the starts: improves a model of the core by some iterations, and gives its error. Local. */
MUST_CHECK tenfold_status search_improve(const run *small, const method *how, int64_t iterations, const model *m,
                                         double *error);
