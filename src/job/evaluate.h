/* A finished model beside a user's tensor. */
#pragma once

#include "data/source.h"
#include "job/influence.h"

/* Adds the errors over the observed entries to the summary. If it `fills`, the missing entries then get the model's
 * values for good. It uses the option "by", whose slices are judged by `trained` unless that is NULL. Collective. */
MUST_CHECK tenfold_status evaluate_model(const model *m, const json_t *meta, source *from,
                                         const tenfold_options *options, bool fills, const reference *trained,
                                         json_t *summary);
