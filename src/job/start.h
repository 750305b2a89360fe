/* The model that the user gives a fit to start from, and what it brings along. All is collective. */
#pragma once

#include "data/dataset.h"
#include "description/align.h"
#include "solve/driver/plan.h"

/* A model on any layout of the tensor's team, with its description. */
typedef struct described_model {
    const model *model;
    const json_t *description;
} described_model;

typedef struct users_start {
    const char *name; /* for messages */
    model given;
    alignment meets;
} users_start;

/* Takes the caller's model, or where that is NULL the file of the option "init". */
MUST_CHECK tenfold_status start_read(pool *owner, const plan *job, described_model callers, team *crew,
                                     const json_t **meta, users_start *result);
/* And aligns it with the tensor. */
MUST_CHECK tenfold_status start_open(pool *owner, const plan *job, described_model callers, const source *from,
                                     json_t *notes, users_start *result);

/* Fixed factors are those of the tensor as their model centred and scaled it, so the plan takes over how it did. */
MUST_CHECK tenfold_status start_settle_scaling(const users_start *start, plan *job);
/* The offset and the scale for such a plan: the model's, but found anew where they belong to each sample. */
MUST_CHECK tenfold_status start_bring_scaling(pool *owner, const users_start *start, const plan *job, source *from,
                                              scaling **result);
