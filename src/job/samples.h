/* New samples beside a trained model of one tensor: the steps that all projections share. All is collective. */
#pragma once

#include "data/statistics.h"
#include "job/start.h"
#include "solve/driver/problem.h"

typedef struct projection {
    model trained; /* with a plain core */
    const json_t *meta;
    const tenfold_options *options; /* with "along" */
    source *from;
    int mode, mode_of_data;
    alignment meets;
    scaling *by; /* on the data's layout, or NULL */
    scaling_parts per_sample;
} projection;

typedef struct fitted_samples {
    model *model;
    json_t *meta, *summary;
} fitted_samples;

static inline described described_trained(const projection *p) {
    return described_on(&p->trained.layout, p->meta);
}

/* Finds the samples' mode, and aligns the others. */
MUST_CHECK tenfold_status samples_meet(pool *owner, projection *p, json_t *notes);

/* Opens them as the model centres, scales and weighs them, and gives the model on their layout and in their units. The
 * dataset lasts as long as `scratch`. */
MUST_CHECK tenfold_status samples_open(pool *owner, pool *scratch, projection *p, dataset **data,
                                       const weighting **weights, model *m);

/* The constraints of the fit that the meta tells of, for a model of that kind and shape. Local. */
MUST_CHECK tenfold_status recall_constraints(const model *trained, const json_t *meta, constraints *result);

/* The trained model with those scores, and its meta. */
MUST_CHECK tenfold_status samples_make_model(pool *owner, const projection *p, const factor *scores, model *result);
MUST_CHECK tenfold_status samples_describe(pool *owner, const projection *p, json_t **meta);
