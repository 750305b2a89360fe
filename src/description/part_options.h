/* Options for coupled tensors, which name the modes of the whole. */
#pragma once

#include "base/options.h"
#include "description/description.h"

/* The options for one part: its own from "for-part", and modes by its own numbers. Modes that it lacks are left out.
 * With no structure they stay as they are, for reading it. */
MUST_CHECK tenfold_status options_of_part(pool *owner, const tenfold_options *options, const json_t *structure,
                                          int64_t part, int64_t count, tenfold_options *result);

/* One of the structure's modes, by its name or its number. */
MUST_CHECK tenfold_status structure_find_mode(const json_t *structure, const char *text, int *mode);
