#include "io/flat.h"

#include <inttypes.h>

#include "base/text.h"
#include "dist/collectives.h"
#include "io/file.h"
#include "io/relay.h"

/* Below this, a read costs more in calls than in bytes, and parallel file systems suffer. */
enum { SHORTEST_RUN_BYTES = 16 << 10 };
/* A block of no more runs than this is read directly, however short they are. */
enum { FEW_RUNS = 16 };

tenfold_status flat_check_size(const array_header *array, encoding stored, int64_t available) {
    double promised = (double)stored.bytes;
    for (int n = 0; n < array->order; n++) promised *= (double)array->shape[n];
    if (size_times(size_product(array->order, array->shape), stored.bytes) == available) return TENFOLD_OK;
    return INVALID("%sa %s array of %" PRId64 "-byte numbers takes %.15g bytes, but there are %" PRId64,
                   promised > (double)available ? "cut short: " : "", shape_text(array->order, array->shape).text,
                   stored.bytes, promised, available);
}

typedef struct reader {
    int descriptor;
    flat_array place;
    void *raw; /* room for one tile that needs decoding */
} reader;

static tenfold_status open_reader(pool *owner, const char *path, const array_header *array, flat_array place,
                                  reader *result) {
    int64_t file_bytes = 0;
    int64_t decoded = encoding_is_native(place.stored) ? 0 : relay_tile_capacity(array);
    result->place = place;
    TRY(file_open_to_read(owner, path, &result->descriptor, &file_bytes));
    return pool_allocate(owner, decoded, place.stored.bytes, &result->raw);
}

static tenfold_status read_tile(void *source, int64_t first, const block *tile) {
    const reader *from = source;
    encoding stored = from->place.stored;
    int64_t count = box_size(&tile->box);
    void *bytes = encoding_is_native(stored) ? tile->data : from->raw;
    TRY(file_read(from->descriptor, from->place.offset + first * stored.bytes, count * stored.bytes, bytes));
    if (bytes == from->raw) encoding_decode(stored, count, bytes, tile->data);
    return TENFOLD_OK;
}

/* Each process reads long runs wherever they belong, and passes them on. */
static tenfold_status read_and_pass_on(team *crew, reader *from, const array_header *array, const block *wanted) {
    SCOPED_POOL(scratch);
    relay flow;
    TRY(relay_create(&scratch, crew, array, crew->all.size, &flow));
    while (relay_next(&flow)) {
        TRY(read_tile(from, flow.first, &flow.tile));
        TRY(relay_deliver(&flow, wanted));
    }
    return TENFOLD_OK;
}

tenfold_status flat_read(team *crew, const char *path, const array_header *array, flat_array place,
                         const block *wanted) {
    SCOPED_POOL(scratch);
    reader from;
    int64_t run = run_length(array, &wanted->box);
    bool scattered = run * place.stored.bytes < SHORTEST_RUN_BYTES && box_size(&wanted->box) > FEW_RUNS * run;
    TRY(open_reader(&scratch, path, array, place, &from));
    TRY(team_any(crew, &scattered));
    return scattered ? read_and_pass_on(crew, &from, array, wanted)
                     : read_in_runs(array, read_tile, &from, wanted, &crew->reading);
}

tenfold_status flat_read_only_array(const container *file, int index, const block *wanted) {
    return flat_read(file->team, file->path, &file->arrays[index], *(const flat_array *)file->state, wanted);
}

static tenfold_status open_pieces(pool *owner, const piece_reader *pieces, void **handle) {
    reader *from = NULL;
    TRY(POOL_NEW(owner, 1, &from));
    *handle = from;
    return open_reader(owner, pieces->path, pieces->array, *(const flat_array *)pieces->state, from);
}

static void expect_tile(void *handle, int64_t first, int64_t count) {
    const reader *from = handle;
    int64_t bytes = from->place.stored.bytes;
    file_expect(from->descriptor, from->place.offset + first * bytes, count * bytes);
}

void flat_pieces(const flat_array *place, piece_reader *pieces) {
    pieces->open = open_pieces;
    pieces->read_tile = read_tile;
    pieces->expect_tile = expect_tile;
    pieces->state = place;
}

tenfold_status flat_pieces_of_only_array(pool *owner, piece_reader *pieces) {
    (void)owner;
    flat_pieces(pieces->file->state, pieces);
    return TENFOLD_OK;
}
