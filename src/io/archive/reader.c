#include "io/archive/reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "dist/collectives.h"
#include "io/file.h"
#include "io/variables/convert.h"

static tenfold_status take_index(archive *a) {
    a->schema = json_object_get(a->index, "schema");
    a->time = json_text_at(a->index, "time");
    a->steps = json_count_at(schema_entry(a->schema, "dimensions", a->time), "length");
    a->window_count = json_count_at(a->index, "windows");
    return a->steps >= 0 && json_is_object(json_object_get(a->schema, "variables"))
               ? TENFOLD_OK
               : status_about(INDEX_NAME, MALFORMED());
}

static tenfold_status open_archive(pool *owner, team *crew, const char *path, archive *a) {
    bool is_root = team_is_root(crew);
    TRY(file_absolute_path(owner, path, &a->folder));
    if (is_root && !is_archive(path)) return INVALID("is not an archive");
    if (is_root) TRY(frame_read(owner, a->folder, INDEX_NAME, &a->index));
    TRY(team_share_json(owner, crew, &a->index));
    TRY(take_index(a));
    TRY(catalogue_open(owner, a->folder, a->index, &a->catalogue));
    TRY(is_root ? catalogue_heads(owner, a->catalogue, a->index, &a->windows) : TENFOLD_OK);
    TRY(team_agree(crew, TENFOLD_OK));
    if (!is_root) TRY(POOL_NEW(owner, a->window_count, &a->windows));
    TRY(team_share(crew, a->window_count * (int64_t)sizeof *a->windows, a->windows));
    const window_head *last = &a->windows[a->window_count - 1];
    bool is_covered =
        a->windows->steps == 0 && a->steps >= last->first_step && a->steps - last->first_step <= last->steps;
    return is_covered ? TENFOLD_OK : INVALID("is damaged: its catalogue does not match its index");
}

tenfold_status archive_open(pool *owner, team *crew, const char *path, archive **result) {
    TRY(POOL_NEW(owner, 1, result));
    (*result)->cpu = crew->cpu;
    TRY(team_agree(crew, TENFOLD_OK));
    return team_agree(crew, open_archive(owner, crew, path, *result));
}

/* Of the steps that a window holds, those that count. A restart may have gone back into it. */
static int64_t window_steps(const archive *from, int64_t window) {
    int64_t end = window + 1 < from->window_count ? from->windows[window + 1].first_step : from->steps;
    return end - from->windows[window].first_step;
}

tenfold_status about_window(const archive *from, int64_t window, tenfold_status status) {
    const window_head *head = &from->windows[window];
    label steps = {"which has no steps"};
    if (status == TENFOLD_OK) return status;
    if (window > 0)
        snprintf(steps.text, sizeof steps.text, "steps %" PRId64 " to %" PRId64, head->first_step,
                 head->first_step + window_steps(from, window) - 1);
    status_set_message("window %" PRId64 " (%s; %s): %s", window, steps.text,
                       name_in_archive(head->number, "window").text, status_message());
    return status;
}

int64_t tile_grid_count(const tile_grid *grid) {
    int64_t count = 1;
    for (int n = 0; n < grid->whole.order; n++)
        count = size_times(count, ceil_div(grid->whole.extent[n], grid->shape[n]));
    return count;
}

box tile_grid_box(const tile_grid *grid, int64_t number) {
    box place = grid->whole;
    for (int n = place.order - 1; n >= 0; n--) {
        int64_t parts = ceil_div(grid->whole.extent[n], grid->shape[n]);
        int64_t before = number % parts * grid->shape[n];
        place.start[n] += before;
        place.extent[n] = min64(grid->shape[n], grid->whole.extent[n] - before);
        number /= parts;
    }
    return place;
}

static tenfold_status read_grid(const archive *from, int64_t window, const json_t *entry, const variable *v,
                                tile_grid *grid) {
    int time_mode = variable_mode_of(v, from->time);
    grid->whole = v->whole;
    if (time_mode != NO_MODE) grid->whole.start[time_mode] = from->windows[window].first_step;
    if (time_mode != NO_MODE) grid->whole.extent[time_mode] = from->windows[window].steps;
    for (int n = 0; n < v->whole.order; n++) {
        grid->shape[n] = json_integer_value(json_array_get(json_object_get(entry, "tile"), (size_t)n));
        if (grid->shape[n] < 1) return MALFORMED();
    }
    bool is_whole = tile_grid_count(grid) == (int64_t)json_array_size(json_object_get(entry, "tiles"));
    return is_whole && size_product(v->whole.order, grid->shape) <= MOST_TILE_ENTRIES ? TENFOLD_OK : MALFORMED();
}

static bool meets_window(const archive *from, int64_t window, const wanted_variable *wanted) {
    int time_mode = variable_mode_of(&wanted->v, from->time);
    if (time_mode == NO_MODE || box_size(&wanted->v.whole) == 0) return window == 0 && box_size(&wanted->v.whole) > 0;
    selection in_time = {1, {wanted->part.picks[time_mode]}};
    return selection_within(&in_time, &(box){1, {from->windows[window].first_step}, {window_steps(from, window)}})
               .extent[0] > 0;
}

static tenfold_status add_tiles_met(pool *owner, const archive *from, int64_t window, const json_t *record,
                                    const wanted_variable *wanted, byte_writer *list) {
    const variable *v = &wanted->v;
    const json_t *entry = schema_entry(record, "variables", v->name);
    int time_mode = variable_mode_of(v, from->time);
    int64_t offset = json_count_at(entry, "offset");
    tile_grid grid;
    TRY(read_grid(from, window, entry, v, &grid));
    for (int64_t number = 0; number < tile_grid_count(&grid); number++) {
        const json_t *own = json_array_get(json_object_get(entry, "tiles"), (size_t)number);
        box place = tile_grid_box(&grid, number);
        tile found = {v,
                      window,
                      number,
                      place,
                      place,
                      offset,
                      json_integer_value(json_array_get(own, 0)),
                      .checksum = (uint32_t)json_integer_value(json_array_get(own, 1))};
        if (offset < 0 || found.bytes < 0 || found.bytes > INT64_MAX - offset) return MALFORMED();
        offset += found.bytes;
        if (time_mode != NO_MODE) {
            int64_t left = grid.whole.start[time_mode] + window_steps(from, window) - place.start[time_mode];
            found.counted.extent[time_mode] = max64(0, min64(place.extent[time_mode], left));
        }
        box met = selection_within(&wanted->part, &found.counted);
        if (box_size(&met) == 0) continue;
        if (json_is_string(own)) TRY(pool_format(owner, (char **)&found.digits, "%s", json_string_value(own)));
        TRY(put_bytes(list, sizeof found, &found));
    }
    return TENFOLD_OK;
}

tenfold_status archive_add_tiles(pool *owner, const archive *from, int64_t window, int count,
                                 const wanted_variable *wanted, byte_writer *list) {
    SCOPED_POOL(scratch);
    json_t *record = NULL;
    for (int k = 0; k < count; k++) {
        if (!meets_window(from, window, &wanted[k])) continue;
        if (!record)
            TRY(about_window(from, window,
                             catalogue_record(&scratch, from->catalogue, &from->windows[window], &record)));
        TRY(about_window(from, window, add_tiles_met(owner, from, window, record, &wanted[k], list)));
    }
    return TENFOLD_OK;
}

tenfold_status archive_find_tiles(pool *owner, const archive *from, const wanted_variable *wanted, int64_t *count,
                                  tile **tiles) {
    byte_writer found = {.memory = owner};
    for (int64_t window = 0; window < from->window_count; window++)
        TRY(archive_add_tiles(owner, from, window, 1, wanted, &found));
    *tiles = (tile *)found.data;
    *count = found.count / (int64_t)sizeof **tiles;
    return TENFOLD_OK;
}

/* It is only a hint, so a record that is damaged gives ones too. */
tenfold_status archive_tile_shape(const archive *from, const variable *v, int64_t *shape) {
    SCOPED_POOL(scratch);
    tile *first = NULL;
    int64_t count = 0;
    for (int n = 0; n < v->whole.order; n++) shape[n] = 1;
    wanted_variable corner = {*v, selection_of_all(v->whole.order, shape)};
    tenfold_status status = archive_find_tiles(&scratch, from, &corner, &count, &first);
    if (count > 0) memcpy(shape, first->stored.extent, (size_t)v->whole.order * sizeof *shape);
    return status == TENFOLD_INVALID ? TENFOLD_OK : status;
}

static tenfold_status read_code(pool *owner, const archive *from, const tile *place, byte_reader *code) {
    SCOPED_POOL(scratch);
    char *path = NULL;
    uint8_t *data = NULL;
    int descriptor = -1;
    int64_t bytes = 0;
    if (place->digits) return bytes_of_hexadecimal(owner, place->digits, code);
    TRY(path_in_archive(&scratch, from->folder, name_in_archive(from->windows[place->window].number, "window").text,
                        &path));
    TRY(file_open_to_read(&scratch, path, &descriptor, &bytes));
    if (place->offset + place->bytes > bytes) return INVALID("is damaged: the file is cut short");
    TRY(pool_allocate(owner, place->bytes, 1, (void *)&data));
    TRY(file_read(descriptor, place->offset, place->bytes, data));
    *code = (byte_reader){data, place->bytes};
    return bytes_checksum(0, place->bytes, data) == place->checksum ? TENFOLD_OK
                                                                    : INVALID("is damaged: a tile fails its checksum");
}

/* A variable that was unpacked for the sake of later steps keeps its first form in the windows before them. */
static tenfold_status decode_earlier_form(pool *owner, const archive *from, const tile *place, const json_t *form,
                                          byte_reader code, items *result) {
    SCOPED_POOL(scratch);
    json_t *entry = json_object_get(form, "variable");
    variable earlier = {place->v->name, entry, json_text_at(entry, "type"),
                        .stored = encoding_of_type(json_text_at(entry, "type"))};
    items stored = {place->stored, earlier.stored.bytes, NULL};
    variable_conversion by;
    if (!encoding_is_number(earlier.stored) || !encoding_is_number(place->v->stored)) return MALFORMED();
    TRY(conversion_between(&earlier, place->v, (conversion){json_number_value(json_object_get(form, "factor")), 0},
                           &by));
    TRY(tile_decode(&scratch, &from->cpu, earlier.stored, code, &stored));
    TRY(items_create(owner, place->v->item_bytes, &place->stored, result));
    convert_items(&by, &stored, result);
    return TENFOLD_OK;
}

static tenfold_status decode_tile(const archive *from, decoded_tile *job) {
    SCOPED_POOL(scratch);
    const tile *place = job->place;
    const json_t *earlier = schema_entry(from->index, "earlier", place->v->name);
    byte_reader code;
    TRY(read_code(&scratch, from, place, &code));
    if (place->window < json_count_at(earlier, "windows"))
        return decode_earlier_form(&job->memory, from, place, earlier, code, &job->values);
    job->values = (items){place->stored, place->v->item_bytes, NULL};
    return tile_decode(&job->memory, &from->cpu, place->v->stored, code, &job->values);
}

double tile_decoding_bytes(const tile *place) {
    double room = (double)item_room(place->v->item_bytes);
    return (double)place->bytes + (double)box_size(&place->stored) * (room + fmax(room, TILE_DECODING_BYTES));
}

tenfold_status archive_decode(const archive *from, int count, decoded_tile *batch) {
    first_failure failure = {0};
    archive single = *from;
    single.cpu.threads = 1;
#pragma omp parallel for num_threads(from->cpu.threads) schedule(dynamic) if (count > 1)
    for (int i = 0; i < count; i++)
        failure_note(&failure, about_window(from, batch[i].place->window, decode_tile(&single, &batch[i])));
    return failure_raise(&failure);
}
