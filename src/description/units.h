/* Units, and times that count from a date. Without UDUNITS-2, other units go by their spelling alone. */
#pragma once

#include <jansson.h>

#include "description/calendar.h"

/* A number x in one unit is scale × x + offset in another. */
typedef struct conversion {
    long double scale, offset;
} conversion;

/* Whether there is one. A unit that is not known converts only to itself, give or take blanks and underscores. */
bool units_convert(const char *from, const char *to, conversion *result);
bool units_are_same(const char *a, const char *b);
/* Whether they are those of a duration, such as "hours". */
bool units_are_of_time(const char *units);

calendar mode_calendar(const json_t *mode);
/* Whether a mode's units are as "hours since 2020-01-31". */
bool mode_counts_from_date(const json_t *mode);
/* Whether its labels can be turned into instants, as they cannot in months or in a calendar that is not known. */
bool mode_to_instants(const json_t *mode, conversion *result);

/* The steps that times may count in, from the longest. */
typedef struct time_step {
    const char *name, *spellings;
    instant length;
} time_step;

extern const time_step time_steps[];
extern const int time_step_count;
/* What follows "since" in such units. */
const char *epoch_of_units(const char *units);
