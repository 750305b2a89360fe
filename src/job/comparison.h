/* Two finished models, side by side. */
#pragma once

#include "base/options.h"
#include "job/start.h"

/* Adds "match_score" and "permutation", by the options "skip" and "by-position". Collective. */
MUST_CHECK tenfold_status compare_models(described_model a, described_model b, const tenfold_options *options,
                                         json_t *summary);
