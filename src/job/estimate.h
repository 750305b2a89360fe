/* Sizing a job before it runs. */
#pragma once

#include "job/request.h"

/* As tenfold_estimate. Collective. */
MUST_CHECK tenfold_status estimate_job(pool *owner, team *crew, path_list files, tenfold_kind kind,
                                       const tenfold_options *options, json_t **summary);

/* A view of the options that are left for the fit of a generated tensor. With "error", "ranks" is the tensor's own. */
tenfold_options options_after_planting(const tenfold_options *options);
