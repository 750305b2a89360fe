/* A streamed source whose entries a caller's function gives. */
#pragma once

#include "data/source.h"

/* `result` comes from source_in_memory. Collective. */
MUST_CHECK tenfold_status source_of_callback(team *crew, tenfold_dtype type, grid_problem outline,
                                             tenfold_box_callback callback, void *user_data,
                                             const tenfold_options *options, source *result);
