/* Slices by label, and what a slice keeps of a description. */
#pragma once

#include "description/description.h"
#include "tensor/slice.h"

/* slice_parse, where a label may stand for its index. */
MUST_CHECK tenfold_status described_parse_slice(described x, const char *text, slice *result);
MUST_CHECK tenfold_status description_of_slice(pool *owner, described x, const slice *part, json_t **result);
