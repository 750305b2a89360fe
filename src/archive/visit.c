#include "archive/visit.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "dist/memory.h"

typedef struct visit {
    const archive *from;
    const char *name;
    team *team;
    int lanes;
    tile_action *act;
    void *state;
} visit;

/* A tile's code, its items, and another process's on their way to the root. */
static double lane_bytes(const archive *from) {
    const double fixed = 4e6; /* for bases */
    return fixed + (double)json_count_at(from->index, "largest_tile") * (TILE_DECODING_BYTES + 3 * sizeof(double));
}

tenfold_status archive_check_memory(const archive *from, team *crew) {
    return team_check_memory(crew, lane_bytes(from), "decoding a tile");
}

static tenfold_status take_round(const visit *job, int64_t count, const tile *tiles) {
    SCOPED_POOL(scratch);
    const group *all = &job->team->all;
    int64_t first = even_split(count, all->size, all->rank);
    int own = (int)(even_split(count, all->size, all->rank + 1) - first);
    decoded_tile *batch = NULL;
    TRY(POOL_NEW(&scratch, own, &batch));
    for (int i = 0; i < own; i++) {
        batch[i].place = &tiles[first + i];
        TRY(pool_enclose(&scratch, &batch[i].memory));
    }
    TRY(team_agree(job->team, status_about(job->name, archive_decode(job->from, own, batch))));
    return job->act(job->state, own, batch);
}

static int by_size(const void *first, const void *second) {
    const tile *a = first;
    const tile *b = second;
    int order = ilogb((double)box_size(&b->stored)) - ilogb((double)box_size(&a->stored));
    if (order == 0 && a->v != b->v) order = a->v < b->v ? -1 : 1;
    if (order == 0 && a->window != b->window) order = a->window < b->window ? -1 : 1;
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

/* Tiles of one size go together, so that no lane waits long. */
static tenfold_status take_rounds(const visit *job, int64_t count, tile *tiles) {
    int64_t most = (int64_t)job->lanes * job->team->all.size;
    if (count > 0) qsort(tiles, (size_t)count, sizeof *tiles, by_size);
    for (int64_t first = 0; first < count; first += most)
        TRY(take_round(job, min64(most, count - first), tiles + first));
    return TENFOLD_OK;
}

tenfold_status archive_visit(const archive *from, const char *name, team *crew, int count,
                             const wanted_variable *wanted, tile_action *act, void *state) {
    double spare = 0;
    TRY(team_find_spare_memory(crew, &spare));
    visit job = {from, name, crew, (int)fmax(1, fmin(crew->least_threads, spare / lane_bytes(from))), act, state};
    for (int64_t window = 0; window < from->window_count;) {
        SCOPED_POOL(scratch);
        byte_writer found = {.memory = &scratch};
        while (window < from->window_count && found.count < (int64_t)sizeof(tile) * count * job.lanes * crew->all.size)
            TRY(status_about(name, archive_add_tiles(&scratch, from, window++, count, wanted, &found)));
        TRY(take_rounds(&job, found.count / (int64_t)sizeof(tile), (tile *)found.data));
    }
    return TENFOLD_OK;
}
