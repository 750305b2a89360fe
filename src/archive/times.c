#include "archive/times.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "archive/arrange.h"
#include "description/date_text.h"
#include "io/archive/cache.h"
#include "io/variables/conventions.h"

static tenfold_status read_numbers(pool *owner, const variable_set *set, const char *clock, double **times) {
    SCOPED_POOL(scratch);
    variable v;
    number_form form;
    items stored;
    TRY(schema_variable(set->schema, clock, &v));
    form.stored = v.stored;
    TRY(variable_packing(&v, &(array_header){0}, &form.rules));
    TRY(variable_read(&scratch, set, &v, &v.whole, &stored));
    return values_of_items(owner, &form, &stored, times);
}

/* Its digits as YYYYMMDDhhmmss, which are in the order of time in any calendar, and can be read in a message. */
static double number_of_date(byte_reader letters) {
    label text;
    date found;
    snprintf(text.text, sizeof text.text, "%.*s", (int)min64(letters.left, sizeof text.text), letters.data);
    if (strchr(text.text, '_')) *strchr(text.text, '_') = ' ';
    if (!date_of_epoch(text_trim(text.text), &found)) return NAN;
    double day = (double)((found.year * 100 + found.month) * 100 + found.day);
    double hours = floor((double)(found.time / HOUR));
    double minutes = floor((double)(found.time / MINUTE));
    return ((day * 100 + hours) * 100 + minutes - 60 * hours) * 100 + (double)(found.time / SECOND) - 60 * minutes;
}

static tenfold_status read_dates(pool *owner, const variable_set *set, const variable *v, double **times) {
    SCOPED_POOL(scratch);
    items stored;
    TRY(variable_read(&scratch, set, v, &v->whole, &stored));
    TRY(POOL_NEW(owner, v->whole.extent[0], times));
    for (int64_t i = 0, length = v->whole.extent[v->whole.order - 1]; i < v->whole.extent[0]; i++)
        (*times)[i] =
            number_of_date(v->stored.kind == 'U' ? ((const byte_reader *)stored.data)[i]
                                                 : (byte_reader){(uint8_t *)stored.data + i * length, length});
    return TENFOLD_OK;
}

tenfold_status set_read_times(pool *owner, const variable_set *set, const char *time, const char *clock,
                              double **times) {
    const char *name = NULL;
    json_t *entry = NULL;
    *times = NULL;
    if (clock) return read_numbers(owner, set, clock, times);
    json_object_foreach(json_object_get(set->schema, "variables"), name, entry) {
        variable v;
        if (!text_has_word("Times times Time time xtime", name)) continue;
        TRY(schema_variable(set->schema, name, &v));
        bool are_texts =
            (v.stored.kind == 'S' && v.dimension_count == 2) || (v.stored.kind == 'U' && v.dimension_count == 1);
        if (are_texts && variable_mode_of(&v, time) == 0) return read_dates(owner, set, &v, times);
    }
    return TENFOLD_OK;
}

tenfold_status archive_read_times(pool *owner, const archive *from, double **times) {
    SCOPED_POOL(scratch);
    tile_cache *cache = NULL;
    TRY(tile_cache_create(&scratch, from, 0, &cache));
    variable_set set = tile_cache_as_set(cache);
    return set_read_times(owner, &set, from->time, from->time ? schema_find_clock(from->schema, from->time) : NULL,
                          times);
}
