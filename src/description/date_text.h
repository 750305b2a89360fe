/* One date as people and programs spell it, before it is known which of its fields is which. */
#pragma once

#include "description/calendar.h"

enum { MOST_DATE_FIELDS = 3 };

typedef struct date_text {
    int count;
    struct date_field {
        int64_t value;
        int digits; /* 0 for a month that is named */
    } fields[MOST_DATE_FIELDS];
    char separator; /* after the first field */
    bool has_time;
    instant time;
    int weekday; /* from Monday as 1; 0 for none */
} date_text;

/* Whether the whole text is up to three numbers or months, with perhaps a weekday and a time of day. */
bool date_text_split(const char *text, date_text *result);
/* A *pattern* has a letter for each field, such as "dmy". A field that it lacks is that of 1 January 2000. Returns
 * whether the fields can stand for those, though the day need not exist. */
bool date_text_read(const date_text *spelt, const char *pattern, date *result);
/* The date that the CF conventions count times from. */
bool date_of_epoch(const char *text, date *result);
