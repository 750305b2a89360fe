/* The calendars of the CF conventions, section 4.4. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum calendar {
    CALENDAR_STANDARD, /* Julian up to 4 October 1582, and Gregorian from the next day, the 15th */
    CALENDAR_GREGORIAN,
    CALENDAR_JULIAN,
    CALENDAR_NO_LEAP,
    CALENDAR_ALL_LEAP,
    CALENDAR_360_DAY,
    CALENDAR_UNKNOWN
} calendar;

/* Nanoseconds since a calendar's 1970. A long double holds every one of them, as far as a 64-bit integer does. */
typedef long double instant;

#define SECOND 1e9L
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

typedef struct date {
    int64_t year, month, day; /* the last two count from 1 */
    instant time;             /* since midnight at Greenwich */
} date;

/* NULL is the standard one. */
calendar calendar_named(const char *name);
/* Whether instants of the two can be compared. */
bool calendars_agree(calendar a, calendar b);
/* NaN for a day that the calendar lacks. */
instant calendar_instant(calendar in, date when);

/* The other way. False for an instant outside the years 0 to 9999. */
bool calendar_date(calendar in, instant when, date *result);
