#include "data/scaled.h"

#include "data/sparse/sparse.h"
#include "data/stream/stream.h"

/* A reader that scales what another one reads, or else what it copies from a block. */
typedef struct scaled_reader {
    piece_reader pieces;
    const piece_reader *inner;
    block held;
    array_header header; /* of that block's tensor */
    const scaling *by;
} scaled_reader;

typedef struct scaled_handle {
    const scaled_reader *reader;
    void *inner;
} scaled_handle;

static tenfold_status open_scaled(pool *owner, const piece_reader *pieces, void **result) {
    const scaled_reader *reader = pieces->state;
    scaled_handle *handle = NULL;
    TRY(POOL_NEW(owner, 1, &handle));
    handle->reader = reader;
    *result = handle;
    return reader->inner ? reader->inner->open(owner, reader->inner, &handle->inner) : TENFOLD_OK;
}

static tenfold_status read_scaled(void *state, const block *wanted) {
    const scaled_handle *handle = state;
    if (handle->inner) TRY(pieces_read(handle->reader->inner, handle->inner, wanted));
    if (!handle->inner) block_copy(wanted, &handle->reader->held);
    scaling_apply(handle->reader->by, wanted);
    return TENFOLD_OK;
}

static tenfold_status stream_scaled(const piece_reader *file, file_stamp stamp, const tensor *held, source *result) {
    const layout *on = &result->x.layout;
    scaled_reader *reader = NULL;
    TRY(POOL_NEW(result->memory, 1, &reader));
    *reader = (scaled_reader){.inner = file, .held = held->local, .by = result->scaling};
    reader->header = held_array_of("", on->order, on->shape, held->local.type, &held->local, true).header;
    piece_reader *pieces = &reader->pieces;
    *pieces = (piece_reader){file ? file->file : NULL, file ? file->array : &reader->header,
                             file ? file->path : NULL, .open = open_scaled,
                             .read_box = read_scaled,  .state = reader};
    for (int n = 0; n < on->order; n++) pieces->chunk[n] = file ? file->chunk[n] : 1;
    pieces->needs_calling_thread = file && file->needs_calling_thread;
    result->x = tensor_outline(on, held->local.type, held->local.storage);
    return stream_file(pieces, stamp, result);
}

static void undo_scaling(void *resource) {
    const source *scaled = resource;
    scaling_undo(scaled->scaling, 0, &scaled->x.local);
    scaled->original->facts.known = false;
}

static tenfold_status scale_listed(const sparse_tensor *given, source *scaled) {
    sparse_tensor x = *given;
    matrix values;
    TRY(matrix_clone(scaled->memory, entry_values(&x.local), &values));
    x.local.values = values.data;
    for (int64_t i = 0; i < x.local.count; i++) {
        block one = entries_block(&x.local, i);
        scaling_apply(scaled->scaling, &one);
    }
    return source_of_sparse(&x, scaled);
}

tenfold_status source_scaled(pool *owner, source *from, scaling *by, source **result) {
    file_stamp stamp = {0};
    const piece_reader *file = source_is_streamed(from) ? stream_plain_file(from, &stamp) : NULL;
    TRY(POOL_NEW(owner, 1, result));
    source *scaled = *result;
    *scaled = source_in_memory(owner, NULL);
    scaled->original = from;
    scaled->scaling = by;
    scaled->description = from->description;
    scaled->memory_limit = from->memory_limit;
    scaled->x = from->x;
    TRY(pool_format(owner, (char **)&scaled->name, "%s (centred and scaled)", from->name));
    if (from->sparse) return scale_listed(from->sparse, scaled);
    if (file) TRY(source_check_streaming(file, NULL));
    if (file) return stream_scaled(file, stamp, &from->x, scaled);
    tensor held;
    TRY(source_hold(owner, from, &held));
    bool is_copy = held.local.data != from->x.local.data;
    if (!is_copy && !from->may_be_overwritten) return stream_scaled(NULL, stamp, &held, scaled);
    scaled->x = held;
    scaling_apply(by, &held.local);
    return is_copy ? TENFOLD_OK : pool_defer(owner, undo_scaling, scaled);
}
