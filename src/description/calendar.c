#include "description/calendar.h"

#include <math.h>
#include <strings.h>

#include "base/sizes.h"

calendar calendar_named(const char *name) {
    static const struct {
        const char *name;
        calendar meaning;
    } known[] = {{"standard", CALENDAR_STANDARD}, {"gregorian", CALENDAR_STANDARD},
                 {"julian", CALENDAR_JULIAN},     {"proleptic_gregorian", CALENDAR_GREGORIAN},
                 {"noleap", CALENDAR_NO_LEAP},    {"365_day", CALENDAR_NO_LEAP},
                 {"all_leap", CALENDAR_ALL_LEAP}, {"366_day", CALENDAR_ALL_LEAP},
                 {"360_day", CALENDAR_360_DAY}};
    for (int i = 0; name && i < COUNT_OF(known); i++)
        if (strcasecmp(name, known[i].name) == 0) return known[i].meaning;
    return name ? CALENDAR_UNKNOWN : CALENDAR_STANDARD;
}

/* xarray writes the Gregorian calendar where its input had the standard one. */
bool calendars_agree(calendar a, calendar b) {
    return a == b || (a <= CALENDAR_GREGORIAN && b <= CALENDAR_GREGORIAN);
}

/* From the start of the year 0 to that of `year`, which is not negative. */
static int64_t days_before_year(calendar in, int64_t year) {
    if (in == CALENDAR_360_DAY) return 360 * year;
    if (in == CALENDAR_NO_LEAP || in == CALENDAR_ALL_LEAP) return (365 + (in == CALENDAR_ALL_LEAP)) * year;
    int64_t julian = 365 * year + ceil_div(year, 4);
    return in == CALENDAR_JULIAN ? julian : julian - ceil_div(year, 100) + ceil_div(year, 400);
}

static int64_t days_in_month(calendar in, int64_t year, int64_t month) {
    static const int64_t usual[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int64_t leap_day = days_before_year(in, year + 1) - days_before_year(in, year) - 365;
    return in == CALENDAR_360_DAY ? 30 : usual[month - 1] + (month == 2 ? leap_day : 0);
}

instant calendar_instant(calendar in, date when) {
    enum { LAST_JULIAN_DAY = 15821004, FIRST_GREGORIAN_DAY = 15821015, JULIAN_LAG_IN_1970 = 13 };
    int64_t digits = 10000 * when.year + 100 * when.month + when.day;
    if (in == CALENDAR_STANDARD && digits > LAST_JULIAN_DAY && digits < FIRST_GREGORIAN_DAY) return NAN;
    if (in == CALENDAR_STANDARD) in = digits <= LAST_JULIAN_DAY ? CALENDAR_JULIAN : CALENDAR_GREGORIAN;
    if (in == CALENDAR_UNKNOWN || when.year < 0 || when.month < 1 || when.month > 12) return NAN;
    if (when.day < 1 || when.day > days_in_month(in, when.year, when.month)) return NAN;
    int64_t days = days_before_year(in, when.year) - days_before_year(in, 1970) + when.day - 1;
    for (int64_t month = 1; month < when.month; month++) days += days_in_month(in, when.year, month);
    return (instant)(days + (in == CALENDAR_JULIAN ? JULIAN_LAG_IN_1970 : 0)) * DAY + when.time;
}

/* Each field is the last that does not lie beyond the instant. */
bool calendar_date(calendar in, instant when, date *result) {
    enum { END_YEAR = 10000 };
    date found = {0, 1, 1, 0};
    if (!(when >= calendar_instant(in, found) && when < calendar_instant(in, (date){END_YEAR, 1, 1, 0}))) return false;
    for (int64_t step = 1 << 13; step > 0; step /= 2)
        if (calendar_instant(in, (date){found.year + step, 1, 1, 0}) <= when) found.year += step;
    for (int64_t month = 2; month <= 12; month++)
        if (calendar_instant(in, (date){found.year, month, 1, 0}) <= when) found.month = month;
    for (int64_t day = 2; day <= 31; day++)
        if (calendar_instant(in, (date){found.year, found.month, day, 0}) <= when) found.day = day;
    found.time = when - calendar_instant(in, found);
    *result = found;
    return true;
}
