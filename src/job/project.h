/* The command project: a model of new samples, which is a trained one with another factor in their mode. */
#pragma once

#include "job/start.h"

/* As tenfold_model_project. Adds to the summary. Collective. */
MUST_CHECK tenfold_status project(pool *owner, described_model trained, source *from, const tenfold_options *options,
                                  model *result, json_t **meta, json_t *summary);
