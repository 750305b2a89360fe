#include "archive/writer.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "dist/collectives.h"
#include "dist/memory.h"
#include "io/variables/conventions.h"

/* Larger tiles are smaller by a few percent at most, and make a small read slower. */
enum { TILE_ENTRIES = 1 << 21, LEAST_TILE_ENTRIES = 1 << 14 };
/* A reacting flow took 1.13 times the bytes of a single model in windows of 32 steps, and 1.56 times in windows of 8.
 */
enum { USUAL_STEPS = 32, MOST_STEPS = 1024 };

tenfold_status writer_agree(const writer *w, tenfold_status status) {
    return team_agree(w->team, status_about(w->name, status));
}

static tenfold_status share_if_any(pool *owner, team *crew, json_t **value) {
    bool exists = *value != NULL;
    TRY(team_share(crew, sizeof exists, &exists));
    return exists ? team_share_json(owner, crew, value) : TENFOLD_OK;
}

tenfold_status writer_open(pool *owner, team *crew, const char *path, writer *result, json_t **staged) {
    *result = (writer){.team = crew};
    *staged = NULL;
    TRY(pool_format(owner, (char **)&result->name, "%s", path));
    TRY(writer_agree(result, team_is_root(crew) ? folder_take(owner, path, &result->folder, &result->index, staged)
                                                : TENFOLD_OK));
    TRY(share_if_any(owner, crew, &result->index));
    return share_if_any(owner, crew, staged);
}

static tenfold_status take_variable(const json_t *index, const char *name, written_variable *own) {
    const char *time = json_text_at(index, "time");
    TRY(schema_variable(json_object_get(index, "schema"), name, &own->v));
    own->time_mode = variable_mode_of(&own->v, time);
    for (int n = own->time_mode + 1; own->time_mode != NO_MODE && n < own->v.dimension_count; n++)
        if (strcmp(variable_dimension(&own->v, n), time) == 0)
            return INVALID("%s has the dimension %s twice", name, time);
    own->promised = promise_for_new_steps(index, name);
    own->spread = tally_of_json(json_object_get(schema_entry(index, "totals", name), "tally"));
    own->form.stored = own->v.stored;
    return own->promised.is_bounded ? variable_packing(&own->v, &(array_header){0}, &own->form.rules) : TENFOLD_OK;
}

static int64_t entries_in_step(const written_variable *own) {
    if (own->time_mode == NO_MODE) return 0;
    box step = box_collapse(own->v.whole, 1U << own->time_mode);
    return box_size(&step);
}

/* A tile's items, its code, and that again on its way to the root. */
static double lane_bytes(int64_t entries) {
    const double fixed = 4e6; /* for bases and samples */
    return fixed + (double)entries * (TILE_ENCODING_BYTES + 3 * sizeof(double));
}

/* Fewer threads go first, since smaller tiles would change the result. */
static tenfold_status choose_tiles(writer *w, double spare) {
    const double most_batch = 256e6; /* which spares nearly all the opening of files and inflating of chunks again */
    const double copies_of_batch = 3;
    const double usable_share = 0.85; /* since malloc keeps some of what is freed */
    spare *= usable_share;
    w->tile_entries = TILE_ENTRIES;
    w->lanes = w->team->least_threads;
    while (w->lanes > 1 && w->lanes * lane_bytes(w->tile_entries) > spare) w->lanes--;
    while (w->tile_entries > LEAST_TILE_ENTRIES && lane_bytes(w->tile_entries) > spare) w->tile_entries /= 2;
    double left = fmax(0, spare - w->lanes * lane_bytes(w->tile_entries));
    w->batch_bytes = (double)(w->lanes * w->tile_entries) * sizeof(double) + fmin(most_batch, left / copies_of_batch);
    return team_check_memory(w->team, lane_bytes(LEAST_TILE_ENTRIES), "an archive");
}

/* A window has as many tiles along time as give every lane one. Steps that are held take a share of what is spare. */
static tenfold_status choose_sizes(writer *w, int64_t asked_steps, double held_bytes) {
    const double held_share = 0.25;
    double spare = 0;
    double entries = 0;
    int64_t largest = 1;
    for (const written_variable *own = w->variables; own < w->variables + w->count; own++) {
        largest = max64(largest, entries_in_step(own));
        entries += (double)entries_in_step(own);
    }
    TRY(team_find_spare_memory(w->team, &spare));
    TRY(group_reduce(&w->team->all, MPI_MAX, 1, &held_bytes));
    int64_t most_steps =
        asked_steps ? asked_steps : (int64_t)fmax(1, fmin(MOST_STEPS, held_share * spare / fmax(1, held_bytes)));
    int64_t usual_steps = asked_steps ? asked_steps : min64(most_steps, max64(USUAL_STEPS, TILE_ENTRIES / largest));
    TRY(team_check_memory(w->team, held_bytes * (double)(usual_steps - 1), "a window"));
    TRY(choose_tiles(w, spare - held_bytes * (double)(usual_steps - 1)));
    w->tile_steps = asked_steps ? asked_steps : min64(usual_steps, max64(USUAL_STEPS, w->tile_entries / largest));
    double lanes = (double)w->team->all.size * w->lanes;
    double tiles = fmax(1, floor(entries * (double)w->tile_steps / (double)w->tile_entries));
    w->window_steps = w->tile_steps * (asked_steps || held_bytes > 0 ? 1 : (int64_t)ceil(lanes / tiles));
    return TENFOLD_OK;
}

tenfold_status writer_take_variables(pool *owner, writer *w) {
    json_t *variables = json_object_get(json_object_get(w->index, "schema"), "variables");
    const char *name = NULL;
    json_t *entry = NULL;
    w->count = 0;
    TRY(POOL_NEW(owner, (int64_t)json_object_size(variables), &w->variables));
    json_object_foreach(variables, name, entry) TRY(take_variable(w->index, name, &w->variables[w->count++]));
    return TENFOLD_OK;
}

tenfold_status writer_prepare(pool *owner, const tenfold_options *options, double held_bytes, writer *w) {
    TRY(writer_take_variables(owner, w));
    return choose_sizes(w, option_integer(options, "window"), held_bytes);
}

/* The longest mode is cut first, so that most entries have all their neighbours. Time is cut alike in every window. */
tile_grid writer_tile_grid(const writer *w, const written_variable *own, int64_t first, int64_t steps) {
    enum { ROOM_FOR_TEXT = 256 };
    int64_t room = own->v.item_bytes == VARYING_BYTES ? ROOM_FOR_TEXT : own->v.item_bytes;
    int64_t most = max64(1, w->tile_entries / ceil_div(room, sizeof(double)));
    tile_grid grid = {.whole = own->v.whole};
    int64_t lengths[MAX_ORDER] = {0};
    int order = grid.whole.order;
    if (own->time_mode != NO_MODE) grid.whole.start[own->time_mode] = first;
    if (own->time_mode != NO_MODE) grid.whole.extent[own->time_mode] = steps;
    for (int n = 0; n < order; n++)
        grid.shape[n] = lengths[n] = max64(1, n == own->time_mode ? min64(steps, w->tile_steps) : grid.whole.extent[n]);
    while (size_product(order, grid.shape) > most) {
        int longest = own->time_mode == 0 && order > 1;
        for (int n = 0; n < order; n++)
            if (n != own->time_mode && grid.shape[n] > grid.shape[longest]) longest = n;
        if (grid.shape[longest] == 1) longest = own->time_mode;
        grid.shape[longest] =
            ceil_div(lengths[longest], max64(1, ceil_div(lengths[longest], max64(1, grid.shape[longest] - 1))));
    }
    return grid;
}
