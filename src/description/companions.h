/* A tensor's companions are the auxiliary coordinates, bounds and grid mappings of the CF conventions. A description
 * has them by name, each with its "dimensions", "shape", "attributes" and "values". A bound "is_bound", and has the
 * units of its coordinate. One that no attribute names may say that it "is_coordinate". All is local. */
#pragma once

#include "description/description.h"
#include "description/typed.h"
#include "tensor/slice.h"

/* Refuses one that is malformed. A scalar has one mode of length 1. */
MUST_CHECK tenfold_status companion_values(pool *owner, const json_t *companion, const char **type, items *result);

/* Gives `to` what a slice of the tensor has of them. */
MUST_CHECK tenfold_status companions_slice(described x, const slice *part, json_t *to);

/* What joining needs of a piece's companions: all of those that run along the mode of that name, which may be NULL, and
 * a checksum of the others. NULL if memory ran out. */
json_t *companions_in_brief(const json_t *description, const char *mode);
/* Gives `whole` those of the first piece that are the same in all, and those that go on along the mode. `briefs` has
 * the pieces' "companions" in brief, and `sequence` their order. */
MUST_CHECK tenfold_status companions_join(const json_t *first, const json_t *briefs, const int64_t *sequence,
                                          const json_t *mode, json_t *whole);
