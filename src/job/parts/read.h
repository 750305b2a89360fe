/* Reading the data of a model of several parts. */
#pragma once

#include "job/start.h"

/* Each file is a part, or each "dataset" of a single one. PARAFAC2 also takes one tensor of all its slices. `beside` is
 * the model that they are new samples for, or has none. `result` comes from source_in_memory. Collective. */
MUST_CHECK tenfold_status read_parts(team *crew, path_list files, tenfold_kind kind, const tenfold_options *options,
                                     described_model beside, source *result);
