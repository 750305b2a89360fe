/* Labels that are dates. One alone may not tell the day from the month, so a mode's are read together. */
#pragma once

#include "base/pool.h"
#include "description/calendar.h"

typedef struct date_reading {
    const char *pattern; /* that reads them (see date_text.h), or NULL if they are not dates */
    const char *rival;   /* another that reads them too, as other days, or NULL */
    bool rival_reorders;
    const char *example;  /* a label that the two read differently, or one that looks like a date and is none */
    const char *stranger; /* a label among the dates that does not look like one, or NULL */
} date_reading;

/* `asked` is a pattern that settles any doubt, "none", or NULL. `instants` receives NaN for what is no date. */
MUST_CHECK tenfold_status dates_read(int64_t count, const char *const *texts, const char *asked, calendar in,
                                     instant *instants, date_reading *result);
