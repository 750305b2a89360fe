#include "io/flat.h"

#include <inttypes.h>

#include "base/text.h"
#include "dist/collectives.h"
#include "io/file.h"
#include "io/mat.h"
#include "io/relay.h"

/* Below this, a read costs more in calls than in bytes, and parallel file systems suffer. */
enum { SHORTEST_RUN_BYTES = 16 << 10 };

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
    bool scattered = run * place.stored.bytes < SHORTEST_RUN_BYTES && box_size(&wanted->box) > 16 * run;
    TRY(open_reader(&scratch, path, array, place, &from));
    TRY(team_any(crew, &scattered));
    return scattered ? read_and_pass_on(crew, &from, array, wanted)
                     : read_in_runs(array, read_tile, &from, wanted, &crew->reading);
}

tenfold_status flat_read_only_array(const archive *file, int index, const block *wanted) {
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

/* Each process writes the runs of its own part. */
static tenfold_status write_runs(int descriptor, int64_t offset, const held_array *array, const slab *part) {
    SCOPED_POOL(scratch);
    array_header header = array->header;
    block held = slab_block(part);
    header.order = held.box.order; /* MATLAB's column is a vector here */
    if (header.type != held.type) held = mat_part_of(&held, array->part);
    box whole = box_whole(header.order, header.shape);
    block in_file = block_over(header.type, header.storage, &whole, NULL);
    int64_t bytes = dtype_bytes(header.type);
    int64_t most = min64(relay_tile_capacity(&header), run_length(&header, &held.box));
    tiling runs = tiling_of(&held.box, header.storage, most);
    void *buffer = NULL;
    TRY(pool_allocate(&scratch, most, bytes, &buffer));
    for (int64_t i = 0; i < runs.count; i++) {
        box place = tiling_tile(&runs, i);
        block own = block_part(&held, &place);
        own.storage = header.storage;
        block run = block_over(header.type, header.storage, &place, block_is_dense(&own) ? own.data : buffer);
        if (run.data == buffer) block_copy(&run, &held);
        TRY(file_write(descriptor, offset + block_offset(&in_file, place.start) * bytes, box_size(&place) * bytes,
                       run.data));
    }
    return TENFOLD_OK;
}

typedef struct slab_writer {
    int descriptor, count;
    const held_array *arrays;
    const int64_t *offsets;
} slab_writer;

static tenfold_status write_slab(const slab *part, void *job) {
    const slab_writer *to = job;
    for (int i = 0; i < to->count; i++) TRY(write_runs(to->descriptor, to->offsets[i], &to->arrays[i], part));
    return TENFOLD_OK;
}

/* A streamed tensor may be far larger than the disk, and would take hours to show it. */
static tenfold_status write_streamed(team *crew, slab_writer *to) {
    slabs x = *to->arrays->streamed;
    double bytes = (double)size_product(x.layout->order, x.layout->shape) * (double)dtype_bytes(x.type);
    if (team_is_root(crew)) TRY(file_check_room(to->descriptor, bytes));
    return slabs_visit(x, (pass_wishes){.written_in = &to->arrays->header.storage}, write_slab, to);
}

static tenfold_status write_array(team *crew, int descriptor, int64_t offset, const held_array *array) {
    SCOPED_POOL(scratch);
    int64_t bytes = dtype_bytes(array->header.type);
    relay flow;
    TRY(relay_create(&scratch, crew, &array->header, crew->all.size, &flow));
    while (relay_next(&flow)) {
        TRY(relay_collect(&flow, &array->held));
        TRY(file_write(descriptor, offset + flow.first * bytes, box_size(&flow.tile.box) * bytes, flow.tile.data));
    }
    return TENFOLD_OK;
}

tenfold_status flat_write(team *crew, const char *path, int count, const held_array *arrays, const int64_t *offsets) {
    SCOPED_POOL(scratch);
    int descriptor = -1;
    TRY(team_agree(crew, TENFOLD_OK)); /* the root has laid out the file */
    TRY(file_open_to_write(&scratch, path, &descriptor));
    if (arrays->streamed) TRY(write_streamed(crew, &(slab_writer){descriptor, count, arrays, offsets}));
    for (int i = 0; !arrays->streamed && i < count; i++) TRY(write_array(crew, descriptor, offsets[i], &arrays[i]));
    return file_flush(descriptor);
}
