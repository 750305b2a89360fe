/* Which modes coupled tensors share, and which rows of them each has. */
#pragma once

#include "description/join.h"

/* Gives the "structure" of model/stack.h, without the parts' units and losses. Modes are the same if they have one
 * name, or one letter in `indices`, which may be NULL. Refuses parts that do not go together, by their names. */
MUST_CHECK tenfold_status couple_descriptions(pool *owner, int64_t count, const piece *parts, const char *indices,
                                              json_t **structure);

/* Adds a part's mode to a shared one, which may be an empty object. It gains the labels that it lacks. `rows` receives
 * the index that each of the part's has there, or null if those are all in order. */
MUST_CHECK tenfold_status couple_mode(json_t *shared, const char *its_source, piece part, int mode, json_t **rows);
