/* The root looks at the first set, and then each process checks its share of them all. */
#include "archive/series.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "archive/arrange.h"
#include "archive/times.h"
#include "base/json.h"
#include "dist/collectives.h"

/* No more of a variable is held at a time. */
enum { SCANNED_ENTRIES = 1 << 17 };

static tenfold_status digest_variable(const variable_set *set, const variable *v, uint64_t *digest) {
    tiling pieces = tiling_of(&v->whole, C_ORDER, SCANNED_ENTRIES);
    *digest = 0;
    for (int64_t k = 0; box_size(&v->whole) > 0 && k < pieces.count; k++) {
        SCOPED_POOL(scratch);
        box place = tiling_tile(&pieces, k);
        items values;
        TRY(variable_read(&scratch, set, v, &place, &values));
        *digest += items_digest(&values, v->whole.extent);
    }
    return TENFOLD_OK;
}

static tenfold_status add_digests(const variable_set *set, const char *time, json_t *index) {
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(json_object_get(set->schema, "variables"), name, entry) {
        variable v;
        uint64_t digest = 0;
        TRY(status_about(set->name, schema_variable(set->schema, name, &v)));
        if (!time || variable_mode_of(&v, time) != NO_MODE) continue;
        TRY(digest_variable(set, &v, &digest));
        TRY(json_put_in(index, "digests", name, json_of_file_number(digest)));
    }
    return TENFOLD_OK;
}

static tenfold_status create_index(pool *owner, set_series *all, const tenfold_options *options) {
    SCOPED_POOL(scratch);
    const char *asked = option_text(options, "join");
    TRY(series_open_part(all, 0, &(uint64_t){0}));
    variable_set set = all->open;
    const char *time = asked ? asked : schema_find_time(set.schema);
    bool is_stacked = !time && (all->sets.count > 1 || option_is(options, "append", "true"));
    if (json_object_size(json_object_get(set.schema, "variables")) == 0)
        return INVALID("%s: has no variables", set.name);
    if (asked && !schema_entry(set.schema, "dimensions", asked))
        return INVALID("--join: %s has no dimension %s", set.name, asked);
    if (is_stacked) time = schema_name_for_steps(set.schema);
    if (is_stacked) TRY(status_about(set.name, set_add_steps(&scratch, time, &set)));
    TRY(index_create(owner, set.schema, time, &all->index));
    if (all->chosen) TRY(json_put(all->index, "chosen", json_of_text(all->chosen)));
    return add_digests(&set, time, all->index);
}

static tenfold_status find_times(const set_series *all, const char *dimension, series_part *part) {
    SCOPED_POOL(scratch);
    const char *clock = schema_find_clock(json_object_get(all->index, "schema"), dimension);
    variable own;
    variable theirs;
    variable_conversion by = {.units = {1, 0}};
    double *times = NULL;
    if (clock) TRY(match_variable(&all->to, all->open.schema, clock, &own, &theirs, &by));
    TRY(set_read_times(&scratch, &all->open, dimension, clock, &times));
    for (int64_t i = 0; times && i < part->steps; i++) {
        double time = (double)(by.units.scale * times[i] + by.units.offset);
        part->earliest = isfinite(time) ? fmin(part->earliest, time) : part->earliest;
        part->latest = isfinite(time) ? fmax(part->latest, time) : part->latest;
    }
    return TENFOLD_OK;
}

/* Times keep their type as long as it holds them. Anything else in another form is unpacked, without a look. */
static tenfold_status scan_variable(const set_series *all, const char *name, series_part *part, double *needs_doubles) {
    SCOPED_POOL(scratch);
    const char *time = json_text_at(all->index, "time");
    variable own;
    variable theirs;
    variable_conversion by;
    TRY(match_variable(&all->to, all->open.schema, name, &own, &theirs, &by));
    if (variable_mode_of(&own, time) == NO_MODE) {
        uint64_t digest = 0;
        bool is_reference = part->number == 0 && !json_object_get(all->index, "windows");
        if (!time || is_reference) return TENFOLD_OK;
        TRY(digest_variable(&all->open, &own, &digest));
        return status_about(all->open.name, match_digest(&all->to, name, digest));
    }
    bool is_exact = conversion_keeps_digits(&by) || schema_entry(all->index, "earlier", name);
    items values;
    if (!is_exact && own.dimension_count <= 2 && box_size(&own.whole) <= max64(SCANNED_ENTRIES, 2 * part->steps))
        TRY(series_read_box(&scratch, all, name, &own.whole, &values, &is_exact));
    if (!is_exact) *needs_doubles = 1;
    return TENFOLD_OK;
}

static tenfold_status scan_part(set_series *all, series_part *part, double *needs_doubles, json_t *notes) {
    const json_t *schema = json_object_get(all->index, "schema");
    const char *time = json_text_at(all->index, "time");
    const char *name = NULL;
    json_t *entry = NULL;
    TRY(series_open_part(all, part->number, &part->stamp));
    TRY(status_about(all->open.name, match_schema(&all->to, all->open.schema, notes)));
    part->steps = json_count_at(schema_entry(all->open.schema, "dimensions", time), "length");
    json_object_foreach(json_object_get(schema, "variables"), name, entry)
        TRY(scan_variable(all, name, part, needs_doubles++));
    return time ? find_times(all, time, part) : TENFOLD_OK;
}

static tenfold_status share_first_warning(team *crew, const json_t *own, json_t *notes) {
    char text[MESSAGE_CAPACITY] = "";
    const char *warning = json_string_value(json_array_get(json_object_get(own, "warnings"), 0));
    double first = warning ? (double)crew->all.rank : INFINITY;
    if (warning) snprintf(text, sizeof text, "%s", warning);
    TRY(group_reduce(&crew->all, MPI_MIN, 1, &first));
    if (isinf(first)) return TENFOLD_OK;
    TRY(group_broadcast(&crew->all, (int)first, sizeof text, text));
    return json_warn(notes, "%s", text);
}

/* The shares are in order and the lowest rank's failure is reported, so a message names the first set at fault. */
static tenfold_status scan_parts(pool *owner, set_series *all, json_t *notes) {
    SCOPED_POOL(scratch);
    const group *everyone = &all->team->all;
    int64_t first = even_split(all->sets.count, everyone->size, everyone->rank);
    int64_t count = even_split(all->sets.count, everyone->size, everyone->rank + 1) - first;
    int64_t variables = (int64_t)json_object_size(json_object_get(json_object_get(all->index, "schema"), "variables"));
    series_part *own = NULL;
    double *needs_doubles = NULL;
    json_t *own_notes = NULL;
    TRY(POOL_NEW(&scratch, count, &own));
    TRY(POOL_NEW(&scratch, variables, &needs_doubles));
    TRY(POOL_NEW(owner, variables, &all->needs_doubles));
    TRY(json_own(&scratch, json_object(), &own_notes));
    for (int64_t i = 0; i < count; i++) {
        own[i] = (series_part){first + i, .earliest = NAN, NAN};
        TRY(scan_part(all, &own[i], needs_doubles, own_notes));
    }
    TRY(group_gather_lists(owner, everyone, sizeof *own, count, own, &count, (void *)&all->parts));
    TRY(group_reduce(everyone, MPI_MAX, variables, needs_doubles));
    for (int64_t k = 0; k < variables; k++) all->needs_doubles[k] = needs_doubles[k] > 0;
    return share_first_warning(all->team, own_notes, notes);
}

static int by_time(const void *first, const void *second) {
    const series_part *a = first;
    const series_part *b = second;
    if (a->steps == 0 || b->steps == 0 || a->earliest == b->earliest) {
        int64_t empty = (b->steps == 0) - (a->steps == 0);
        return empty ? (int)empty : (a->number > b->number) - (a->number < b->number);
    }
    return a->earliest < b->earliest ? -1 : 1;
}

static tenfold_status order_parts(set_series *all, bool keeps_order, json_t *notes) {
    bool have_times = true;
    for (int64_t i = 0; i < all->sets.count; i++)
        have_times &= all->parts[i].steps == 0 || !isnan(all->parts[i].earliest);
    if (have_times && !keeps_order) qsort(all->parts, (size_t)all->sets.count, sizeof *all->parts, by_time);
    for (series_part *part = all->parts; part < all->parts + all->sets.count; all->steps += part++->steps) {
        const char *name = all->sets.names[part->number];
        const char *before = part > all->parts ? all->sets.names[part[-1].number] : NULL;
        part->first = all->steps;
        if (keeps_order || !before) continue;
        if (have_times && part->earliest <= part[-1].latest)
            return INVALID("%s: its times overlap those of %s; --join %s takes the files in the order given", name,
                           before, json_text_at(all->index, "time"));
        if (!have_times && strverscmp(before, name) > 0 && !json_object_get(notes, "warnings"))
            TRY(json_warn(notes,
                          "the files have no times and are taken in the order given, in which %s comes before %s",
                          before, name));
    }
    return TENFOLD_OK;
}

tenfold_status series_open(pool *owner, team *crew, set_list sets, const tenfold_options *options, json_t *index,
                           json_t *notes, set_series **result) {
    TRY(POOL_NEW(owner, 1, result));
    set_series *all = *result;
    json_t *of_order = NULL;
    *all = (set_series){
        crew, sets, option_given(options, "dataset") ? option_text(options, "dataset") : json_text_at(index, "chosen"),
        index, .open_number = -1};
    TRY(pool_enclose(owner, &all->open_memory));
    if (!index && team_is_root(crew)) TRY(create_index(owner, all, options));
    if (!index) TRY(team_share_json(owner, crew, &all->index));
    TRY(target_create(owner, all->index, index ? "the archive" : *sets.names, &all->to));
    TRY(json_own(owner, json_object(), &of_order));
    TRY(scan_parts(owner, all, notes));
    TRY(order_parts(all, option_given(options, "join"), of_order));
    return json_copy_warnings(notes, of_order);
}
