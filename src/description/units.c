#include "description/units.h"

#include <math.h>
#include <string.h>

#include "description/date_text.h"
#include "description/description.h"

#ifdef HAVE_UDUNITS
#include <pthread.h>
#include <udunits2.h>

static ut_system *unit_system; /* NULL if its database is not installed */

static void read_unit_system(void) {
    unit_system = ut_read_xml(NULL);
}

/* The library also converts between reciprocals and logarithms, which a third point shows. */
static bool find_line(ut_unit *from, ut_unit *to, conversion *result) {
    const double far = 0x1p40; /* so that the offset leaves the slope its digits */
    const double most_miss = 1e-9;
    cv_converter *converter = ut_get_converter(from, to);
    if (!converter) return false;
    double offset = cv_convert_double(converter, 0);
    double scale = (cv_convert_double(converter, far) - offset) / far;
    double miss = cv_convert_double(converter, far / 2) - (scale * far / 2 + offset);
    cv_free(converter);
    *result = (conversion){scale, offset};
    return scale != 0 && fabs(miss) <= most_miss * fabs(scale * far);
}

/* Reading the database takes 20 ms, so it waits for the first units that are spelt differently. */
static bool ask_library(const char *from, const char *to, conversion *result) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    ut_error_message_handler callers = ut_set_error_message_handler(ut_ignore);
    pthread_once(&once, read_unit_system);
    ut_unit *a = unit_system ? ut_parse(unit_system, from, UT_UTF8) : NULL;
    ut_unit *b = unit_system ? ut_parse(unit_system, to, UT_UTF8) : NULL;
    bool converts = a && b && find_line(a, b, result);
    ut_free(a);
    ut_free(b);
    ut_set_error_message_handler(callers);
    return converts;
}
#else
static bool ask_library(const char *from, const char *to, conversion *result) {
    (void)from, (void)to, (void)result;
    return false;
}
#endif

static bool are_spelt_alike(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " _");
        b += strspn(b, " _");
        if (*a != *b || !*a) return *a == *b;
    }
}

const char *epoch_of_units(const char *units) {
    static const char since[] = " since ";
    const char *found = units ? strcasestr(units, since) : NULL;
    return found ? found + strlen(since) : NULL;
}

/* NaN for any other word. */
static instant length_of_step(const char *word, size_t length) {
    char lower[32] = "";
    for (size_t i = 0; i < length && i + 1 < sizeof lower; i++)
        lower[i] = (char)(length > 2 ? word[i] | ('a' - 'A') : word[i]);
    for (int i = 0; i < time_step_count; i++)
        if (text_has_word(time_steps[i].spellings, lower)) return time_steps[i].length;
    return NAN;
}

/* The library would count times in its own calendar, and a month as a twelfth of a year. */
bool units_convert(const char *from, const char *to, conversion *result) {
    bool are_times = epoch_of_units(from) || epoch_of_units(to);
    *result = (conversion){length_of_step(from, strlen(from)) / length_of_step(to, strlen(to)), 0};
    if (!isnan(result->scale)) return true;
    if (strcmp(from, to) != 0 && !are_times && ask_library(from, to, result)) return true;
    *result = (conversion){1, 0};
    return are_spelt_alike(from, to);
}

bool units_are_of_time(const char *units) {
    return !isnan(length_of_step(units, strlen(units)));
}

bool units_are_same(const char *a, const char *b) {
    const long double rounding = 1e-12L;
    conversion by;
    return units_convert(a, b, &by) && fabsl(by.scale - 1) < rounding && fabsl(by.offset) < rounding;
}

calendar mode_calendar(const json_t *mode) {
    return calendar_named(attribute_text(mode, "calendar"));
}

bool mode_counts_from_date(const json_t *mode) {
    return epoch_of_units(attribute_text(mode, "units"));
}

const time_step time_steps[] = {{"weeks", "week weeks", 7 * DAY},
                                {"days", "d day days", DAY},
                                {"hours", "h hr hrs hour hours", HOUR},
                                {"minutes", "min mins minute minutes", MINUTE},
                                {"seconds", "s sec secs second seconds", SECOND},
                                {"milliseconds", "ms msec msecs millisecond milliseconds", 1e6L},
                                {"microseconds", "us usec usecs microsecond microseconds", 1e3L},
                                {"nanoseconds", "ns nanosecond nanoseconds", 1}};
const int time_step_count = COUNT_OF(time_steps);

bool mode_to_instants(const json_t *mode, conversion *result) {
    const char *units = attribute_text(mode, "units");
    date epoch;
    if (!epoch_of_units(units) || !date_of_epoch(epoch_of_units(units), &epoch)) return false;
    units += strspn(units, " ");
    *result = (conversion){length_of_step(units, strcspn(units, " ")), calendar_instant(mode_calendar(mode), epoch)};
    return !isnan(result->scale + result->offset);
}
