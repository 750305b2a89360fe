/* A set of variables as a container of tensors. Both are local. */
#pragma once

#include "io/variables/schema.h"

/* Gives the container a header for each variable, and the set. */
MUST_CHECK tenfold_status container_list_set(pool *owner, const variable_set *set, const tenfold_options *options,
                                             container *file);
/* Its `describe`. */
MUST_CHECK tenfold_status container_describe_in_set(const container *file, const array_header *array,
                                                    json_t *description);
