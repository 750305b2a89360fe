/* The parts of a finished model that has several. */
#pragma once

#include <jansson.h>

#include "model/extras.h"

/* How many scalings it may have, and the layout of each. Local. */
int64_t parts_scaling_count(const model *m);
layout parts_scaling_layout(const model *m, int64_t number);

/* One as a CP model in the user's units, with its components in their order, and with a meta of its own. Its columns
 * have unit norm. Collective. */
MUST_CHECK tenfold_status model_part(pool *owner, const model *m, const json_t *meta, int64_t number, model *result,
                                     json_t **its_meta);

/* The description of a PARAFAC2 model's stacked slices. Local. */
MUST_CHECK tenfold_status parts_describe_stacked(pool *owner, const json_t *meta, json_t **result);

/* For a call that takes only a model of one tensor. Local. */
MUST_CHECK tenfold_status refuse_parts(const model *m);

/* Corrects a summary's "shape": that of a coupled model has the lengths of its modes. Local. */
MUST_CHECK tenfold_status summarise_parts(json_t *summary, const model *m);
