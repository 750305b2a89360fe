/* The look at every file of a collection, which the processes share. */
#pragma once

#include "io/collection/collection.h"

/* Refuses the first file that does not go with `descriptions`, those of the first file's variables. Sets the
 * collection's facts, and gives the files' "parts" and "briefs", as `joining` has them. Doubts go to `notes`.
 * Collective. */
MUST_CHECK tenfold_status collection_scan(pool *owner, team *crew, collection *all, const json_t *descriptions,
                                          json_t **found, json_t *notes);
