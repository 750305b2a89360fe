/* The way in to a user's tensor, in one file or many. */
#pragma once

#include "io/tensor_file.h"

/* The files are those given, or if there are none, those that the option "files" lists. Refuses files that do not make
 * one tensor, and names the first at fault. Collective. */
MUST_CHECK tenfold_status tensor_file_open(pool *owner, team *crew, path_list given, const tenfold_options *options,
                                           tensor_file **result);
