/* Sizing a job before it runs. */
#pragma once

#include "job/request.h"

/* As tenfold_estimate_files. Collective. */
MUST_CHECK tenfold_status estimate_job(pool *owner, team *crew, path_list files, tenfold_kind kind,
                                       const tenfold_options *options, json_t **summary);

/* As tenfold_tensor_read_to_fit. `result` comes from source_in_memory. Collective. */
MUST_CHECK tenfold_status read_for_job(team *crew, path_list files, tenfold_kind kind, const tenfold_options *options,
                                       source *result);

/* A view of the options that are left for the fit of a generated tensor. With "error", "ranks" is the tensor's own. */
tenfold_options options_after_planting(const tenfold_options *options);
