/* One window on its way from the feed to its file, in rounds. In each, every process takes the next run of tiles. */
#include <math.h>
#include <string.h>

#include "archive/writer.h"
#include "base/json.h"
#include "dist/collectives.h"
#include "io/file.h"

typedef struct window {
    writer *to;
    feed from;
    int64_t first, steps; /* of the feed */
    int64_t count;
    tile_request *tiles; /* with no data, but for those of the batch */
    double *allowed_rms;

    pool *batch_memory;
    const tile_request *batch; /* the first of those that have been read */

    json_t *record; /* these three on the root */
    int descriptor;
    int64_t bytes;
} window;

/* Tiles from `first` up to `end`. */
typedef struct tile_run {
    int64_t first, end;
} tile_run;

static bool is_in_window(const window *w, const written_variable *own) {
    return (own->time_mode == NO_MODE) == (w->steps == 0);
}

static tenfold_status list_tiles(pool *owner, window *w) {
    byte_writer list = {.memory = owner};
    for (int k = 0; k < w->to->count; k++) {
        const written_variable *own = &w->to->variables[k];
        if (!is_in_window(w, own)) continue;
        tile_grid grid = writer_tile_grid(w->to, own, w->first, w->steps);
        for (int64_t i = 0; i < tile_grid_count(&grid); i++)
            TRY(put_bytes(&list, sizeof(tile_request),
                          &(tile_request){k, {tile_grid_box(&grid, i), own->v.item_bytes, NULL}}));
        if (w->record)
            TRY(json_put_in(w->record, "variables", own->v.name,
                            json_pack("{sos[]}", "tile", json_of_sizes(grid.whole.order, grid.shape), "tiles")));
    }
    w->tiles = (tile_request *)list.data;
    w->count = list.count / (int64_t)sizeof *w->tiles;
    TRY(POOL_NEW(owner, w->count, &w->allowed_rms));
    for (int64_t i = 0; i < w->count; i++) w->allowed_rms[i] = INFINITY;
    return TENFOLD_OK;
}

/* Moves `next` past a round, and gives this process's run in it. The runs are as even as their batches allow. */
static tile_run deal_round(const window *w, int64_t *next) {
    const group *all = &w->to->team->all;
    tile_run own = {0};
    double left = 0;
    for (int64_t i = *next; i < w->count; i++) left += (double)items_room(&w->tiles[i].values);
    double rounds = ceil(left / all->size / w->to->batch_bytes);
    left /= fmax(1, rounds);
    for (int p = 0; p < all->size; p++) {
        tile_run run = {*next, *next};
        double share = left / (all->size - p);
        for (double taken = 0; run.end < w->count; run.end++) {
            double bytes = (double)items_room(&w->tiles[run.end].values);
            if (run.end > run.first && (taken + bytes / 2 > share || taken + bytes > w->to->batch_bytes)) break;
            taken += bytes;
            left -= bytes;
        }
        own = p == all->rank ? run : own;
        *next = run.end;
    }
    return own;
}

/* A window of a single round is read only once. */
static tenfold_status read_batch(window *w, int64_t round_start, tile_run own) {
    if (w->batch == w->tiles + round_start) return TENFOLD_OK;
    pool_release(w->batch_memory);
    w->batch = w->tiles + round_start;
    for (tile_request *t = w->tiles + own.first; t < w->tiles + own.end; t++)
        TRY(pool_allocate(w->batch_memory, items_room(&t->values), 1, &t->values.data));
    return team_agree(w->to->team,
                      w->from.read(w->batch_memory, w->from.state, own.end - own.first, w->tiles + own.first));
}

static bool needs_spread(const written_variable *own) {
    return own->promised.is_bounded && !isinf(own->promised.error);
}

static tenfold_status measure_tiles(window *w, tally *found) {
    for (int64_t next = 0; next < w->count;) {
        int64_t start = next;
        tile_run run = deal_round(w, &next);
        TRY(read_batch(w, start, run));
        for (int64_t i = run.first; i < run.end; i++) {
            SCOPED_POOL(scratch);
            const written_variable *own = &w->to->variables[w->tiles[i].variable];
            double *values = NULL;
            if (!needs_spread(own)) continue;
            TRY(values_of_items(&scratch, &own->form, &w->tiles[i].values, &values));
            found[i] = tally_of(box_size(&w->tiles[i].values.box), values, NULL);
        }
    }
    return group_reduce(&w->to->team->all, MPI_SUM, w->count * (int64_t)(sizeof *found / sizeof(double)),
                        (double *)found);
}

/* With n values so far, n σ² never falls. So the promise holds after every step if new values spend no more than E²
 * times what they add to that. They spend no more than E² σ² each, which keeps the errors even. */
static double allow_for(double error, tally added, tally *spread) {
    tally all = tally_sum(*spread, added);
    double between = sqrt(spread->count / fmax(1, all.count)) * (spread->mean - added.mean);
    *spread = all;
    return error * fmin(all.deviation, hypot(added.deviation, between));
}

static int64_t slab_of(const window *w, int64_t i) {
    int mode = w->to->variables[w->tiles[i].variable].time_mode;
    return mode == NO_MODE ? 0 : (w->tiles[i].values.box.start[mode] - w->first) / w->to->tile_steps;
}

/* A slab has a tile's steps. The errors go by slabs, since a window's length depends on the processes. */
static tenfold_status allow_errors(window *w) {
    SCOPED_POOL(scratch);
    int64_t slabs_in_window = max64(1, ceil_div(w->steps, w->to->tile_steps));
    bool is_needed = false;
    tally *found = NULL;
    tally *added = NULL;
    double *allowed = NULL;
    for (int64_t i = 0; i < w->count; i++) is_needed |= needs_spread(&w->to->variables[w->tiles[i].variable]);
    if (!is_needed) return TENFOLD_OK;
    TRY(POOL_NEW(&scratch, w->count, &found));
    TRY(POOL_NEW(&scratch, w->to->count * slabs_in_window, &added));
    TRY(POOL_NEW(&scratch, w->to->count * slabs_in_window, &allowed));
    TRY(measure_tiles(w, found));
    for (int64_t i = 0; i < w->count; i++) {
        tally *sum = &added[w->tiles[i].variable * slabs_in_window + slab_of(w, i)];
        *sum = tally_sum(*sum, found[i]);
    }
    for (int64_t k = 0; k < w->to->count * slabs_in_window; k++) {
        written_variable *own = &w->to->variables[k / slabs_in_window];
        allowed[k] = needs_spread(own) ? allow_for(own->promised.error, added[k], &own->spread) : INFINITY;
    }
    for (int64_t i = 0; i < w->count; i++)
        w->allowed_rms[i] = allowed[w->tiles[i].variable * slabs_in_window + slab_of(w, i)];
    return TENFOLD_OK;
}

/* What goes to the root before each code. */
typedef struct tile_note {
    int64_t number, bytes;
    tally found;
} tile_note;

typedef struct coded_tile {
    pool memory;
    byte_writer code;
    tally found;
} coded_tile;

static tenfold_status encode_batch(const window *w, tile_run run, byte_writer *message) {
    SCOPED_POOL(scratch);
    engine single = {.kernel = w->to->team->cpu.kernel, .threads = 1};
    first_failure failure = {0};
    coded_tile *all = NULL;
    TRY(POOL_NEW(&scratch, run.end - run.first, &all));
    for (int64_t i = 0; i < run.end - run.first; i++) TRY(pool_enclose(&scratch, all[i].code.memory = &all[i].memory));
#pragma omp parallel for num_threads(w->to->lanes) schedule(dynamic) if (run.end - run.first > 1)
    for (int64_t i = run.first; i < run.end; i++) {
        const written_variable *own = &w->to->variables[w->tiles[i].variable];
        promise bounds = {own->promised.bounds.largest, own->promised.bounds.relative, w->allowed_rms[i]};
        coded_tile *result = &all[i - run.first];
        failure_note(&failure, tile_encode(&single, own->promised.is_bounded ? &own->form : NULL, bounds,
                                           &w->tiles[i].values, &result->code, &result->found));
    }
    TRY(failure_raise(&failure));
    pool_release(w->batch_memory);
    int64_t bytes = 0;
    for (int64_t i = 0; i < run.end - run.first; i++) bytes += (int64_t)sizeof(tile_note) + all[i].code.count;
    TRY(make_room(message, bytes));
    for (int64_t i = 0; i < run.end - run.first; i++) {
        TRY(put_bytes(message, sizeof(tile_note), &(tile_note){run.first + i, all[i].code.count, all[i].found}));
        TRY(put_bytes(message, all[i].code.count, all[i].code.data));
    }
    return TENFOLD_OK;
}

/* Times stay in the catalogue, so that an archive opens without touching a window, or when one is damaged. */
static bool stays_in_record(const written_variable *own, const items *x) {
    enum { MOST_BYTES_IN_STEP = 16 };
    return own->time_mode != NO_MODE && !own->promised.is_bounded && x->item_bytes != VARYING_BYTES &&
           items_room(x) <= MOST_BYTES_IN_STEP * x->box.extent[own->time_mode];
}

static tenfold_status write_tile(window *w, const tile_note *note, byte_reader code) {
    const written_variable *own = &w->to->variables[w->tiles[note->number].variable];
    json_t *entry = schema_entry(w->record, "variables", own->v.name);
    tally sum = tally_sum(tally_of_json(json_object_get(entry, "tally")), note->found);
    if (sum.count > 0) TRY(json_put(entry, "tally", json_of_tally(sum)));
    TRY(json_put(entry, "bytes", json_integer(json_count_at(entry, "bytes") + code.left)));
    if (stays_in_record(own, &w->tiles[note->number].values))
        return json_push_to(entry, "tiles", json_of_hexadecimal(code));
    if (!json_object_get(entry, "offset")) TRY(json_put(entry, "offset", json_integer(w->bytes)));
    TRY(file_write(w->descriptor, w->bytes, code.left, code.data));
    w->bytes += code.left;
    return json_push_to(entry, "tiles",
                        json_pack("[II]", (json_int_t)code.left, (json_int_t)bytes_checksum(0, code.left, code.data)));
}

static tenfold_status write_tiles(void *state, int64_t bytes, const void *data) {
    window *w = state;
    for (const uint8_t *next = data; bytes > 0;) {
        tile_note note;
        memcpy(&note, next, sizeof note);
        TRY(status_about(w->to->name, write_tile(w, &note, (byte_reader){next + sizeof note, note.bytes})));
        next += (int64_t)sizeof note + note.bytes;
        bytes -= (int64_t)sizeof note + note.bytes;
    }
    return TENFOLD_OK;
}

static tenfold_status enter_window(const window *w, uint64_t number) {
    json_t *index = w->to->index;
    json_t *time = schema_entry(json_object_get(index, "schema"), "dimensions", json_text_at(index, "time"));
    window_head head = {number, index_steps(index), .steps = w->steps};
    int64_t largest = json_count_at(index, "largest_tile");
    for (int64_t i = 0; i < w->count; i++)
        largest = max64(largest, max64(box_size(&w->tiles[i].values.box),
                                       items_room(&w->tiles[i].values) / (int64_t)sizeof(double)));
    TRY(file_flush(w->descriptor));
    TRY(json_put(w->record, "file", json_of_file_number(number)));
    TRY(json_put(w->record, "bytes", json_integer(w->bytes)));
    TRY(folder_add_window(w->to->folder, head, w->record, index));
    TRY(index_add_totals(index, w->record));
    TRY(json_put(index, "largest_tile", json_integer(largest)));
    return time ? json_put(time, "length", json_integer(head.first_step + w->steps)) : TENFOLD_OK;
}

tenfold_status writer_add_window(writer *to, feed from, int64_t first, int64_t steps) {
    SCOPED_POOL(scratch);
    SCOPED_POOL(batch_memory);
    window w = {to, from, first, steps, .batch_memory = &batch_memory};
    uint64_t number = 0;
    if (to->folder) TRY(json_own(&scratch, json_object(), &w.record));
    TRY(list_tiles(&scratch, &w));
    TRY(writer_agree(to, to->folder ? folder_begin_window(&scratch, to->folder, &number, &w.descriptor) : TENFOLD_OK));
    TRY(allow_errors(&w));
    for (int64_t next = 0; next < w.count;) {
        SCOPED_POOL(round_memory);
        byte_writer message = {.memory = &round_memory};
        int64_t start = next;
        tile_run run = deal_round(&w, &next);
        TRY(read_batch(&w, start, run));
        TRY(encode_batch(&w, run, &message));
        TRY(team_hand_to_root(to->team, message.count, message.data, write_tiles, &w));
    }
    return writer_agree(to, to->folder ? enter_window(&w, number) : TENFOLD_OK);
}
