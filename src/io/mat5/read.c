/* The values of MATLAB v5 and v7 files. A whole array passes through the root; pieces are read by each process. */
#include "dist/collectives.h"
#include "io/file.h"
#include "io/mat.h"
#include "io/mat5/list.h"
#include "io/relay.h"

/* The real and the imaginary parts lie apart, so each has a stream of its own. */
typedef struct reading {
    mat_frame frame;
    mat_stream *streams[2];
    mat_element parts[2];
    void *raw, *decoded;
} reading;

static tenfold_status begin_reading(pool *owner, const char *path, const array_header *array, const mat_place *place,
                                    reading *from) {
    int descriptor = -1;
    *from = (reading){place->frame, .parts = {place->real_parts}};
    TRY(file_open_to_read(owner, path, &descriptor, &(int64_t){0}));
    TRY(pool_allocate(owner, relay_tile_capacity(array), sizeof(double), &from->raw));
    TRY(pool_allocate(owner, relay_tile_capacity(array), sizeof(double), &from->decoded));
    TRY(mat_stream_open(owner, descriptor, &from->frame, &from->streams[0]));
    if (!dtype_is_complex(array->type)) return TENFOLD_OK;
    TRY(mat_stream_open(owner, descriptor, &from->frame, &from->streams[1]));
    TRY(mat_stream_element(from->streams[1], place->real_parts.next, &from->parts[1]));
    return mat5_check_values(from->streams[1], &from->frame, array, &from->parts[1]);
}

static tenfold_status read_tile(void *source, int64_t first, const block *tile) {
    const reading *from = source;
    int64_t count = box_size(&tile->box);
    for (int part = 0; part < dtype_parts(tile->type); part++) {
        encoding stored = mat_encoding(&from->frame, &from->parts[part]);
        block target = mat_part_of(tile, part);
        block decoded = block_over(encoding_dtype(stored), tile->storage, &tile->box, from->decoded);
        bool in_place = encoding_is_native(stored) && decoded.type == tile->type;
        TRY(mat_stream_read(from->streams[part], from->parts[part].start + first * stored.bytes, count * stored.bytes,
                            in_place ? tile->data : from->raw));
        if (in_place) continue;
        encoding_decode(stored, count, from->raw, decoded.data);
        block_copy(&target, &decoded);
    }
    return TENFOLD_OK;
}

static tenfold_status read_variable(const container *file, int index, const block *wanted) {
    SCOPED_POOL(scratch);
    const array_header *array = &file->arrays[index];
    bool is_root = team_is_root(file->team);
    mat_place place = is_root ? mat5_place_of(file, index) : (mat_place){0};
    reading from = {0};
    if (is_root) TRY(begin_reading(&scratch, file->path, array, &place, &from));
    TRY(relay_from_root(file->team, array, read_tile, &from, wanted));
    return is_root ? mat_stream_verify(from.streams[dtype_parts(array->type) - 1]) : TENFOLD_OK;
}

static tenfold_status read_mat5(const container *file, int index, const block *wanted) {
    return status_about(file->arrays[index].name, team_agree(file->team, read_variable(file, index, wanted)));
}

static tenfold_status open_pieces(pool *owner, const piece_reader *pieces, void **handle) {
    reading *from = NULL;
    TRY(POOL_NEW(owner, 1, &from));
    *handle = from;
    return begin_reading(owner, pieces->path, pieces->array, pieces->state, from);
}

static tenfold_status verify_variable(const piece_reader *pieces) {
    SCOPED_POOL(scratch);
    const mat_place *place = pieces->state;
    mat_stream *in = NULL;
    int descriptor = -1;
    TRY(file_open_to_read(&scratch, pieces->path, &descriptor, &(int64_t){0}));
    TRY(mat_stream_open(&scratch, descriptor, &place->frame, &in));
    return mat_stream_verify(in);
}

static tenfold_status find_pieces(pool *owner, piece_reader *pieces) {
    const container *file = pieces->file;
    mat_place *place = NULL;
    TRY(POOL_NEW(owner, 1, &place));
    if (team_is_root(file->team)) *place = mat5_place_of(file, (int)(pieces->array - file->arrays));
    TRY(team_share(file->team, sizeof *place, place));
    pieces->state = place;
    pieces->is_sequential = place->frame.compressed;
    pieces->open = open_pieces;
    pieces->read_tile = read_tile;
    pieces->verify = place->frame.compressed ? verify_variable : NULL;
    return TENFOLD_OK;
}

tenfold_status mat5_open(pool *owner, const tenfold_options *options, container *file) {
    (void)options;
    file->read = read_mat5;
    file->find_pieces = find_pieces;
    if (team_is_root(file->team)) TRY(mat5_list(owner, file));
    return container_share_headers(owner, file);
}
