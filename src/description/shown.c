#include "description/shown.h"

#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "description/pairing.h"

/* Times in days or hours are rarely exact in binary. */
static bool date_of_label(const json_t *one, calendar in, conversion by, date *result) {
    const instant microsecond = 1e3L;
    return calendar_date(in, roundl(label_value(one, by) / microsecond) * microsecond, result);
}

static json_t *json_of_date(date when, bool has_time, bool has_fraction) {
    label day;
    int64_t seconds = (int64_t)(when.time / SECOND);
    snprintf(day.text, sizeof day.text, "%04" PRId64 "-%02" PRId64 "-%02" PRId64, when.year, when.month, when.day);
    if (!has_time) return json_string(day.text);
    return json_sprintf("%s %02" PRId64 ":%02" PRId64 ":%0*.*Lf", day.text, seconds / 3600, seconds / 60 % 60,
                        has_fraction ? 9 : 2, has_fraction ? 6 : 0, fmodl(when.time, MINUTE) / SECOND);
}

tenfold_status mode_shown_labels(pool *owner, const json_t *mode, int64_t length, json_t **result) {
    if (!mode_labels(mode, length)) mode = json_object_get(mode, "auxiliary");
    const json_t *labels = mode_labels(mode, length);
    conversion by;
    date when;
    bool are_times = labels && mode_to_instants(mode, &by);
    bool has_time = false;
    bool has_fraction = false;
    for (size_t i = 0; are_times && i < (size_t)length; i++) {
        if (!date_of_label(json_array_get(labels, i), mode_calendar(mode), by, &when)) continue;
        has_time |= when.time != 0;
        has_fraction |= fmodl(when.time, SECOND) != 0;
    }
    TRY(json_own(owner, json_array(), result));
    for (size_t i = 0; i < (size_t)length; i++) {
        json_t *one = json_array_get(labels, i);
        bool is_date = are_times && date_of_label(one, mode_calendar(mode), by, &when);
        TRY(json_push(*result, is_date ? json_of_date(when, has_time, has_fraction)
                               : one   ? json_incref(one)
                                       : json_integer((json_int_t)i)));
    }
    return TENFOLD_OK;
}
