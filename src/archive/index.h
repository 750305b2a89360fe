/* An archive's index, whose keys docs/archive-format.md lists. All is local. */
#pragma once

#include <jansson.h>

#include "base/pool.h"

/* One that has no windows. `time` may be NULL. */
MUST_CHECK tenfold_status index_create(pool *owner, const json_t *schema, const char *time, json_t **index);
int64_t index_steps(const json_t *index);

/* Of its times; NaN if it has none. */
double index_earliest(const json_t *index);
double index_latest(const json_t *index);
MUST_CHECK tenfold_status index_add_time(json_t *index, double time);
/* For a change of their units. */
MUST_CHECK tenfold_status index_scale_times(json_t *index, double factor);

/* Takes in the bytes and the tallies of a window's record. */
MUST_CHECK tenfold_status index_add_totals(json_t *index, const json_t *record);
