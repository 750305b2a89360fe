/* The look at every file of a collection, which the processes share. */
#pragma once

#include "io/collection/collection.h"

/* Refuses the first file that does not go with `descriptions`, those of the first file's variables. Sets the
 * collection's facts, and gives what each file has of the files' mode. Doubts go to `notes`. Collective. */
MUST_CHECK tenfold_status collection_scan(pool *owner, team *crew, collection *all, const json_t *descriptions,
                                          json_t **parts, json_t *notes);
