/* A mode's labels as a reader would write them. */
#pragma once

#include "description/description.h"

/* An array with a text or a number for each index: its label, or else its auxiliary coordinate, or the index itself.
 * Times that count from a date become ISO 8601 texts, all with a time of day if any has one. */
MUST_CHECK tenfold_status mode_shown_labels(pool *owner, const json_t *mode, int64_t length, json_t **result);
