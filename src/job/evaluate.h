/* A finished model beside a user's tensor. */
#pragma once

#include "data/source.h"

/* Adds the errors over the observed entries to the summary. If it `fills`, the missing entries then get the model's
 * values for good. It uses the option "by". Collective. */
MUST_CHECK tenfold_status evaluate_model(const model *m, const json_t *meta, source *from,
                                         const tenfold_options *options, bool fills, json_t *summary);
