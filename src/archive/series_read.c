/* Reading a batch of tiles from a series. Each file is opened once for the batch, and each of its chunks read once. */

#include "archive/arrange.h"
#include "archive/series.h"
#include "base/json.h"
#include "io/file.h"
#include "io/netcdf/netcdf.h"

/* The stamp's upper half is the size, and its lower half a digest of the time. Another node may have a copy of the
 * file, which has only its size in common. */
static tenfold_status open_file(pool *owner, const void *state, int64_t number, variable_set *result, uint64_t *stamp) {
    const char *path = ((const char *const *)state)[number];
    file_stamp found = file_stamp_of(path);
    *stamp = (uint64_t)found.bytes << 32U |
             (uint32_t)digest_of(0, 2 * sizeof found.seconds, (int64_t[]){found.seconds, found.nanoseconds});
    return netcdf_open_set(owner, path, result);
}

set_list set_list_of_files(int64_t count, const char *const *names) {
    return (set_list){count, open_file, names, (const void *)names};
}

static tenfold_status arrange_set(set_series *all) {
    const char *time = json_text_at(all->index, "time");
    if (all->chosen) TRY(schema_keep_variables(all->open.schema, all->chosen));
    if (!time || schema_entry(all->open.schema, "dimensions", time)) return TENFOLD_OK;
    if (schema_find_time(all->open.schema)) return INVALID("has no dimension %s, along which the steps go", time);
    return set_add_steps(&all->open_memory, time, &all->open);
}

tenfold_status series_open_part(set_series *all, int64_t number, uint64_t *stamp) {
    pool_release(&all->open_memory);
    all->open_number = -1;
    TRY(all->sets.open(&all->open_memory, all->sets.state, number, &all->open, stamp));
    TRY(status_about(all->sets.names[number], arrange_set(all)));
    all->open_number = number;
    return TENFOLD_OK;
}

tenfold_status series_read_box(pool *owner, const set_series *all, const char *name, const box *place, items *result,
                               bool *is_exact) {
    SCOPED_POOL(scratch);
    variable own;
    variable theirs;
    variable_conversion by;
    items stored;
    *is_exact = true;
    TRY(status_about(all->open.name, match_variable(&all->to, all->open.schema, name, &own, &theirs, &by)));
    if (by.is_copy) return variable_read(owner, &all->open, &own, place, result);
    TRY(variable_read(&scratch, &all->open, &own, place, &stored));
    TRY(items_create(owner, theirs.item_bytes, place, result));
    *is_exact = convert_items(&by, &stored, result);
    return TENFOLD_OK;
}

static box box_around(int64_t count, const tile_request *wanted) {
    box around = wanted->values.box;
    for (int64_t i = 1; i < count; i++)
        for (int n = 0; n < around.order; n++) {
            const box *own = &wanted[i].values.box;
            int64_t end = max64(around.start[n] + around.extent[n], own->start[n] + own->extent[n]);
            around.start[n] = min64(around.start[n], own->start[n]);
            around.extent[n] = end - around.start[n];
        }
    return around;
}

static tenfold_status ensure_open(set_series *all, const series_part *part) {
    uint64_t stamp = 0;
    if (all->open_number == part->number) return TENFOLD_OK;
    TRY(series_open_part(all, part->number, &stamp));
    if (stamp >> 32U == part->stamp >> 32U) return TENFOLD_OK;
    return FAILED("%s: the file changed while it was being read, or is another on this node", all->open.name);
}

/* Requests of one variable, by way of the box around them. That is read in pieces no larger than a request. */
static tenfold_status read_around(pool *owner, set_series *all, const series_part *part, const variable *v,
                                  int64_t count, const tile_request *wanted) {
    int time_mode = variable_mode_of(v, json_text_at(all->index, "time"));
    box around = box_around(count, wanted);
    box own = around;
    if (time_mode != NO_MODE) own.start[time_mode] = part->first;
    if (time_mode != NO_MODE) own.extent[time_mode] = part->steps;
    own = box_intersect(&own, &around);
    if (box_size(&own) == 0 || (time_mode == NO_MODE && part != all->parts)) return TENFOLD_OK;
    TRY(ensure_open(all, part));
    tiling pieces = tiling_of(&own, C_ORDER, box_size(&wanted->values.box));
    for (int64_t k = 0; k < pieces.count; k++) {
        SCOPED_POOL(scratch);
        box place = tiling_tile(&pieces, k);
        box in_part = place;
        bool is_exact = false;
        items piece;
        if (time_mode != NO_MODE) in_part.start[time_mode] -= part->first;
        TRY(series_read_box(v->item_bytes == VARYING_BYTES ? owner : &scratch, all, v->name, &in_part, &piece,
                            &is_exact));
        if (!is_exact)
            return INVALID("%s: %s has a value that %s takes for a gap", all->open.name, v->name, all->to.name);
        piece.box = place;
        for (int64_t i = 0; i < count; i++) items_select(&wanted[i].values, NULL, &piece);
    }
    return TENFOLD_OK;
}

/* How many requests from the first on are of its variable, and fill at least half of the box around them. */
static int64_t count_neighbours(int64_t count, const tile_request *wanted) {
    int64_t same = 1;
    while (same < count && wanted[same].variable == wanted->variable) same++;
    for (;; same = ceil_div(same, 2)) {
        box around = box_around(same, wanted);
        int64_t entries = 0;
        for (int64_t i = 0; i < same; i++) entries += box_size(&wanted[i].values.box);
        if (box_size(&around) <= 2 * entries) return same;
    }
}

static tenfold_status list_variables(pool *owner, const json_t *schema, variable **result) {
    const char *name = NULL;
    json_t *entry = NULL;
    int64_t k = 0;
    TRY(POOL_NEW(owner, (int64_t)json_object_size(json_object_get(schema, "variables")), result));
    json_object_foreach(json_object_get(schema, "variables"), name, entry)
        TRY(schema_variable(schema, name, &(*result)[k++]));
    return TENFOLD_OK;
}

static tenfold_status read_requests(pool *owner, void *state, int64_t count, const tile_request *wanted) {
    SCOPED_POOL(scratch);
    set_series *all = state;
    variable *variables = NULL;
    int64_t first = INT64_MAX;
    int64_t end = 0;
    TRY(list_variables(&scratch, json_object_get(all->index, "schema"), &variables));
    for (int64_t i = 0; i < count; i++) {
        int mode = variable_mode_of(&variables[wanted[i].variable], json_text_at(all->index, "time"));
        first = mode == NO_MODE ? first : min64(first, wanted[i].values.box.start[mode]);
        end = mode == NO_MODE ? end : max64(end, wanted[i].values.box.start[mode] + wanted[i].values.box.extent[mode]);
    }
    for (const series_part *part = all->parts; part < all->parts + all->sets.count; part++) {
        if (part > all->parts && (part->first >= end || part->first + part->steps <= first)) continue;
        for (int64_t i = 0, taken = 0; i < count; i += taken) {
            taken = count_neighbours(count - i, wanted + i);
            TRY(read_around(owner, all, part, &variables[wanted[i].variable], taken, wanted + i));
        }
    }
    return TENFOLD_OK;
}

feed series_feed(set_series *all) {
    return (feed){read_requests, all};
}
