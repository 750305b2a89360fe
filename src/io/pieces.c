#include "io/pieces.h"

#include <math.h>

#include "io/file.h"
#include "io/relay.h"
#include "linalg/fibre.h"

box chunks_under(const box *place, const int64_t *chunk) {
    box chunks = {.order = place->order};
    for (int n = 0; n < place->order; n++) {
        chunks.start[n] = place->start[n] / chunk[n];
        chunks.extent[n] = ceil_div(place->start[n] + place->extent[n], chunk[n]) - chunks.start[n];
    }
    return chunks;
}

box entries_of_chunks(box chunks, const int64_t *chunk) {
    for (int n = 0; n < chunks.order; n++) {
        chunks.start[n] *= chunk[n];
        chunks.extent[n] *= chunk[n];
    }
    return chunks;
}

int64_t run_length(const array_header *array, const box *place) {
    int64_t length = 1;
    for (int axis = array->order - 1; axis >= 0; axis--) {
        int mode = axis_mode(array->storage, array->order, axis);
        length *= place->extent[mode];
        if (place->extent[mode] != array->shape[mode]) break;
    }
    return length;
}

tenfold_status read_in_runs(const array_header *array, tile_reader *read, void *source, const block *wanted,
                            reading_meter *progress) {
    SCOPED_POOL(scratch);
    box whole = box_whole(array->order, array->shape);
    block in_file = block_over(array->type, array->storage, &whole, NULL);
    int64_t most = min64(relay_tile_capacity(array), run_length(array, &wanted->box));
    tiling runs = tiling_of(&wanted->box, array->storage, most);
    void *buffer = NULL;
    for (int64_t i = 0; i < runs.count; i++) {
        box place = tiling_tile(&runs, i);
        block target = block_part(wanted, &place);
        target.storage = array->storage;
        bool in_place = wanted->type == array->type && block_is_dense(&target);
        if (!in_place && !buffer) TRY(pool_allocate(&scratch, most, dtype_bytes(array->type), &buffer));
        block run = block_over(array->type, array->storage, &place, in_place ? target.data : buffer);
        TRY(read(source, block_offset(&in_file, place.start), &run));
        if (!in_place) block_copy(wanted, &run);
        reading_advance(progress, i + 1, runs.count);
    }
    return TENFOLD_OK;
}

tenfold_status read_in_chunks(const array_header *array, const chunking *chunks, tenfold_dtype type,
                              tenfold_status (*read)(void *source, const block *tile), void *source,
                              const block *wanted, reading_meter *progress) {
    SCOPED_POOL(scratch);
    int64_t chunk_size = size_product(array->order, chunks->size);
    int64_t most = max64(1, PIECE_BYTES / dtype_bytes(type) / chunk_size);
    if (chunks->is_chunked) most = min64(most, MOST_CHUNKS_IN_READ);
    box touched = chunks_under(&wanted->box, chunks->size);
    tiling tiles = tiling_of(&touched, array->storage, most);
    void *buffer = NULL;
    TRY(pool_zeroed(&scratch, min64(most * chunk_size, box_size(&wanted->box)), dtype_bytes(type), &buffer));
    for (int64_t i = 0; i < tiles.count; i++) {
        box covered = entries_of_chunks(tiling_tile(&tiles, i), chunks->size);
        box place = box_intersect(&covered, &wanted->box);
        block tile = block_over(type, array->storage, &place, buffer);
        TRY(read(source, &tile));
        block_copy(wanted, &tile);
        reading_advance(progress, i + 1, tiles.count);
    }
    return TENFOLD_OK;
}

static tenfold_status ask_format(pool *owner, piece_reader *pieces) {
    const container *file = pieces->file;
    const char *name = pieces->array->name;
    TRY(file_absolute_path(owner, file->path, &pieces->path));
    TRY(team_agree(file->team, TENFOLD_OK));
    tenfold_status status = team_agree(file->team, file->find_pieces(owner, pieces));
    return status_about(file->path, *name ? status_about(name, status) : status);
}

tenfold_status pieces_find(pool *owner, const container *file, const array_header *array,
                           const tenfold_options *options, piece_reader *result) {
    *result = (piece_reader){.file = file, .array = array, .has_mark = option_given(options, "missing-value")};
    for (int n = 0; n < array->order; n++) result->chunk[n] = 1;
    if (file->find_pieces) TRY(ask_format(owner, result));
    result->mark = option_real(options, "missing-value");
    if (result->rules) packing_undo(result->rules, 1, &result->mark);
    if (dtype_is_single(array->type)) result->mark = (float)result->mark;
    return TENFOLD_OK;
}

/* A complex entry has the mark as its real part, and as its imaginary part either the mark or 0. */
static void mark_missing(const piece_reader *pieces, const block *values) {
    double mark = dtype_is_single(values->type) ? (float)pieces->mark : pieces->mark;
    int64_t parts = dtype_parts(values->type);
    fibre_values x;
    if (!pieces->has_mark) return;
    for (fibre along = fibre_first(values); along.count > 0; fibre_next(&along)) {
        fibre_load(&along, values, x);
        for (double *entry = x; entry < x + parts * along.count; entry += parts)
            if (*entry == mark && (entry[parts - 1] == mark || entry[parts - 1] == 0)) *entry = entry[parts - 1] = NAN;
        fibre_store(&along, x, values);
    }
}

tenfold_status pieces_read_together(const piece_reader *pieces, const block *wanted) {
    TRY(container_read(pieces->file, pieces->array, wanted));
    mark_missing(pieces, wanted);
    return TENFOLD_OK;
}

/* The system's own read-ahead serves a single run, and from short runs it reaches into the slabs that follow. On a
 * virtual disk, hints made runs of 128 KiB 1.7 times slower, and runs of 1 MiB 1.6 times faster. */
static void expect_runs(const piece_reader *pieces, void *handle, const box *wanted) {
    enum { LONG_RUN_BYTES = 512 << 10 };
    const array_header *array = pieces->array;
    box whole = box_whole(array->order, array->shape);
    block in_file = block_over(array->type, array->storage, &whole, NULL);
    int64_t length = run_length(array, wanted);
    tiling runs = tiling_of(wanted, array->storage, length);
    if (runs.count == 1 || length * dtype_bytes(array->type) < LONG_RUN_BYTES) return;
    for (int64_t i = 0; i < runs.count; i++) {
        box place = tiling_tile(&runs, i);
        pieces->expect_tile(handle, block_offset(&in_file, place.start), box_size(&place));
    }
}

tenfold_status pieces_read(const piece_reader *pieces, void *handle, const block *wanted) {
    if (box_size(&wanted->box) == 0) return TENFOLD_OK;
    if (pieces->expect_tile) expect_runs(pieces, handle, &wanted->box);
    TRY(pieces->read_box ? pieces->read_box(handle, wanted)
                         : read_in_runs(pieces->array, pieces->read_tile, handle, wanted, NULL));
    mark_missing(pieces, wanted);
    return TENFOLD_OK;
}

double pieces_decoded(const piece_reader *pieces, const box *place) {
    if (box_size(place) == 0) return 0;
    box whole = box_whole(pieces->array->order, pieces->array->shape);
    box covered = entries_of_chunks(chunks_under(place, pieces->chunk), pieces->chunk);
    covered = box_intersect(&covered, &whole);
    return (double)box_size(&covered);
}
