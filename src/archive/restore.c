#include "archive/restore.h"

#include "archive/arrange.h"
#include "archive/visit.h"
#include "base/json.h"
#include "description/slicing.h"
#include "dist/collectives.h"
#include "io/archive/cache.h"
#include "io/netcdf/netcdf.h"
#include "io/replace.h"
#include "io/variables/describe.h"

typedef struct job {
    const archive *from;
    team *team;
    const char *path;
    json_t *schema;   /* of the output */
    variable subject; /* whose dimensions the slice is of */
    slice part;
    int count;
    wanted_variable *wanted;
    unsigned *dropped_modes;
    netcdf_output *file; /* on the root */
} job;

/* The largest of the variables with the most dimensions. */
static tenfold_status find_subject(job *j) {
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(json_object_get(j->schema, "variables"), name, entry) {
        variable v;
        TRY(schema_variable(j->from->schema, name, &v));
        bool is_larger =
            v.dimension_count == j->subject.dimension_count && box_size(&v.whole) > box_size(&j->subject.whole);
        if (!j->subject.name || v.dimension_count > j->subject.dimension_count || is_larger) j->subject = v;
    }
    return TENFOLD_OK;
}

static tenfold_status parse_slice(job *j, const char *text) {
    SCOPED_POOL(scratch);
    tile_cache *cache = NULL;
    json_t *description = NULL;
    TRY(tile_cache_create(&scratch, j->from, 0, &cache));
    TRY(json_own(&scratch, json_object(), &description));
    variable_set set = tile_cache_as_set(cache);
    TRY(variable_describe_modes(&set, &j->subject, description));
    return described_parse_slice((described){j->subject.whole.order, j->subject.whole.extent, description}, text,
                                 &j->part);
}

/* Chunks that match the tiles are written whole. They have one step, or enough of a small variable's to be worth a
 * read. */
static tenfold_status choose_chunks(const job *j, int k, json_t *entry) {
    enum { LEAST_ENTRIES = 1 << 12 };
    const wanted_variable *own = &j->wanted[k];
    int time_mode = variable_mode_of(&own->v, j->from->time);
    int64_t shape[MAX_ORDER];
    TRY(archive_tile_shape(j->from, &own->v, shape));
    bool is_one_tile = size_product(own->v.whole.order, shape) >= box_size(&own->v.whole);
    if ((is_one_tile && time_mode == NO_MODE) || size_product(own->v.whole.order, shape) == 1) return TENFOLD_OK;
    for (int n = 0; n < own->v.whole.order; n++) shape[n] = max64(1, min64(shape[n], own->part.picks[n].indices.count));
    if (time_mode != NO_MODE)
        shape[time_mode] = min64(shape[time_mode],
                                 ceil_div(LEAST_ENTRIES * shape[time_mode], size_product(own->v.whole.order, shape)));
    for (int n = 0; n < own->v.dimension_count; n++)
        if (!(j->dropped_modes[k] >> n & 1U)) TRY(json_push_to(entry, "chunks", json_integer(shape[n])));
    return TENFOLD_OK;
}

static tenfold_status take_variable(job *j, const char *name, json_t *entry) {
    int k = j->count++;
    wanted_variable *own = &j->wanted[k];
    TRY(schema_variable(j->from->schema, name, &own->v));
    own->part = selection_of_all(own->v.whole.order, own->v.whole.extent);
    for (int n = own->v.dimension_count - 1; j->part.order > 0 && n >= 0; n--) {
        int mode = variable_mode_of(&j->subject, variable_dimension(&own->v, n));
        if (mode == NO_MODE) continue;
        own->part.picks[n].indices = j->part.ranges[mode];
        j->dropped_modes[k] |= (unsigned)j->part.dropped[mode] << n;
        if (j->part.dropped[mode]) json_array_remove(json_object_get(entry, "dimensions"), (size_t)n);
    }
    return choose_chunks(j, k, entry);
}

static tenfold_status plan_output(pool *owner, job *j, const tenfold_options *options) {
    const char *name = NULL;
    json_t *entry = NULL;
    TRY(json_own(owner, json_deep_copy(j->from->schema), &j->schema));
    if (option_given(options, "dataset")) TRY(schema_keep_variables(j->schema, option_text(options, "dataset")));
    TRY(find_subject(j));
    if (option_given(options, "slice") && j->subject.name) TRY(parse_slice(j, option_text(options, "slice")));
    json_t *variables = json_object_get(j->schema, "variables");
    TRY(POOL_NEW(owner, (int64_t)json_object_size(variables), &j->wanted));
    TRY(POOL_NEW(owner, (int64_t)json_object_size(variables), &j->dropped_modes));
    json_object_foreach(variables, name, entry) TRY(take_variable(j, name, entry));
    for (int n = 0; j->part.order > 0 && n < j->subject.dimension_count; n++) {
        json_t *dimension = schema_entry(j->schema, "dimensions", variable_dimension(&j->subject, n));
        if (dimension) TRY(json_put(dimension, "length", json_integer(j->part.ranges[n].count)));
        if (j->part.dropped[n])
            json_object_del(json_object_get(j->schema, "dimensions"), variable_dimension(&j->subject, n));
    }
    return TENFOLD_OK;
}

/* What goes to the root before some items. Its size keeps them aligned. */
typedef struct parcel {
    int64_t variable;
    box place;
} parcel;

static int64_t padded(int64_t bytes) {
    return ceil_div(bytes, sizeof(double)) * (int64_t)sizeof(double);
}

static tenfold_status write_items(const job *j, int64_t k, items values) {
    box kept = {0, .extent = {1}};
    for (int n = 0; n < values.box.order; n++) {
        if (j->dropped_modes[k] >> n & 1U) continue;
        kept.start[kept.order] = values.box.start[n];
        kept.extent[kept.order++] = values.box.extent[n];
    }
    kept.order += kept.order == 0;
    values.box = kept;
    return status_about(j->path, netcdf_put(j->file, j->wanted[k].v.name, &values));
}

static tenfold_status write_parcels(void *state, int64_t bytes, const void *data) {
    const job *j = state;
    for (byte_reader from = {data, bytes}; from.left > 0;) {
        SCOPED_POOL(scratch);
        const parcel *head = NULL;
        TRY(get_bytes(&from, sizeof *head, (void *)&head));
        items values = {head->place, j->wanted[head->variable].v.item_bytes, NULL};
        TRY(values.item_bytes == VARYING_BYTES ? get_items(&scratch, &from, &values)
                                               : get_bytes(&from, items_room(&values), (void *)&values.data));
        TRY(get_bytes(&from, padded(bytes - from.left) - (bytes - from.left), (void *)&(const void *){NULL}));
        TRY(write_items(j, head->variable, values));
    }
    return TENFOLD_OK;
}

static tenfold_status send_tiles(void *state, int count, const decoded_tile *batch) {
    SCOPED_POOL(scratch);
    const job *j = state;
    byte_writer message = {.memory = &scratch};
    int64_t bytes = 0;
    for (int i = 0; i < count; i++) bytes += (int64_t)sizeof(parcel) + padded(items_room(&batch[i].values));
    TRY(make_room(&message, bytes));
    for (int i = 0; i < count; i++) {
        SCOPED_POOL(part_memory);
        const wanted_variable *own = (const wanted_variable *)batch[i].place->v;
        parcel head = {own - j->wanted, selection_within(&own->part, &batch[i].place->counted)};
        items values;
        TRY(items_create(&part_memory, own->v.item_bytes, &head.place, &values));
        items_select(&values, &own->part, &batch[i].values);
        TRY(put_bytes(&message, sizeof head, &head));
        TRY(values.item_bytes == VARYING_BYTES ? put_items(&message, &values)
                                               : put_bytes(&message, items_room(&values), values.data));
        TRY(put_bytes(&message, padded(message.count) - message.count, &(double){0}));
    }
    return team_hand_to_root(j->team, message.count, message.data, write_parcels, state);
}

static tenfold_status finish_output(const job *j, replacement *next) {
    if (j->file) TRY(netcdf_finish(j->file));
    return replacement_commit(next);
}

tenfold_status archive_restore(const archive *from, const char *name, team *crew, const tenfold_options *options,
                               const char *path, json_t *summary) {
    SCOPED_POOL(scratch);
    job j = {from, crew, .path = path};
    replacement *next = NULL;
    TRY(team_agree(crew, status_about(name, plan_output(&scratch, &j, options))));
    TRY(archive_check_memory(from, crew));
    TRY(status_about(path, team_agree(crew, replacement_begin(&scratch, crew, path, &next))));
    TRY(status_about(path,
                     team_agree(crew, team_is_root(crew) ? netcdf_create(&scratch, next->temporary, j.schema, &j.file)
                                                         : TENFOLD_OK)));
    TRY(archive_visit(from, name, crew, j.count, j.wanted, send_tiles, &j));
    TRY(status_about(path, team_agree(crew, finish_output(&j, next))));
    for (int k = 0; k < j.count; k++) {
        variable v;
        TRY(schema_variable(j.schema, j.wanted[k].v.name, &v));
        TRY(json_push_to(summary, "variables",
                         json_pack("{ssssso}", "name", v.name, "dtype", v.type, "shape",
                                   json_of_sizes(v.dimension_count, v.whole.extent))));
    }
    return TENFOLD_OK;
}
