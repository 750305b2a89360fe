#include "archive/times.h"

#include "archive/arrange.h"
#include "io/archive/cache.h"
#include "io/variables/conventions.h"

tenfold_status archive_read_times(pool *owner, const archive *from, double **times) {
    SCOPED_POOL(scratch);
    const char *clock = from->time ? schema_find_clock(from->schema, from->time) : NULL;
    tile_cache *cache = NULL;
    variable v;
    number_form form;
    items stored;
    *times = NULL;
    if (!clock) return TENFOLD_OK;
    TRY(tile_cache_create(&scratch, from, 0, &cache));
    variable_set set = tile_cache_as_set(cache);
    TRY(schema_variable(from->schema, clock, &v));
    form.stored = v.stored;
    TRY(variable_packing(&v, &(array_header){0}, &form.rules));
    TRY(variable_read(&scratch, &set, &v, &v.whole, &stored));
    return values_of_items(owner, &form, &stored, times);
}
