#include "data/edited.h"

#include "data/sparse/sparse.h"
#include "data/stream/stream.h"
#include "dist/collectives.h"
#include "kernels/elements.h"
#include "linalg/entry_sort.h"

/* A reader that edits what another one reads, or else what it copies from a block. */
typedef struct editing_reader {
    piece_reader pieces;
    const piece_reader *inner;
    block held;
    array_header header; /* of that block's tensor */
    edit by;
} editing_reader;

typedef struct editing_handle {
    const editing_reader *reader;
    void *inner;
} editing_handle;

static tenfold_status open_editing(pool *owner, const piece_reader *pieces, void **result) {
    const editing_reader *reader = pieces->state;
    editing_handle *handle = NULL;
    TRY(POOL_NEW(owner, 1, &handle));
    handle->reader = reader;
    *result = handle;
    return reader->inner ? reader->inner->open(owner, reader->inner, &handle->inner) : TENFOLD_OK;
}

static tenfold_status read_edited(void *state, const block *wanted) {
    const editing_handle *handle = state;
    const editing_reader *reader = handle->reader;
    if (handle->inner) TRY(pieces_read(reader->inner, handle->inner, wanted));
    if (!handle->inner) block_copy(wanted, &reader->held);
    return reader->by.apply(reader->by.state, wanted);
}

bool source_streams_file(const source *from) {
    return source_is_streamed(from) && stream_plain_file(from, &(file_stamp){0});
}

tenfold_status source_derive(pool *owner, source *from, const char *suffix, source **result) {
    TRY(POOL_NEW(owner, 1, result));
    source *derived = *result;
    *derived = source_in_memory(owner, NULL);
    derived->original = from;
    derived->scaling = from->scaling;
    derived->description = from->description;
    derived->memory_limit = from->memory_limit;
    derived->x = from->x;
    return pool_format(owner, (char **)&derived->name, "%s%s", from->name, suffix);
}

tenfold_status source_stream_edited(source *derived, const tensor *held, edit by) {
    const layout *on = &derived->x.layout;
    const block *like = held ? &held->local : &derived->original->x.local;
    file_stamp stamp = {0};
    const piece_reader *file = held ? NULL : stream_plain_file(derived->original, &stamp);
    editing_reader *reader = NULL;
    if (file) TRY(source_check_streaming(file, NULL));
    TRY(POOL_NEW(derived->memory, 1, &reader));
    *reader = (editing_reader){.inner = file, .held = *like, .by = by};
    reader->header = held_array_of("", on->order, on->shape, like->type, like, true).header;
    piece_reader *pieces = &reader->pieces;
    *pieces = (piece_reader){file ? file->file : NULL, file ? file->array : &reader->header,
                             file ? file->path : NULL, .open = open_editing,
                             .read_box = read_edited,  .state = reader};
    for (int n = 0; n < on->order; n++) pieces->chunk[n] = file ? file->chunk[n] : 1;
    pieces->needs_calling_thread = by.needs_calling_thread || (file && file->needs_calling_thread);
    derived->x = tensor_outline(on, like->type, like->storage);
    return stream_file(pieces, stamp, derived);
}

static tenfold_status drop_gaps(pool *owner, sparse_tensor *x) {
    entry_list *own = &x->local;
    for (int n = 0; n < own->box.order; n++) {
        const int32_t *given = own->index[n];
        TRY(POOL_NEW(owner, own->count, &own->index[n]));
        for (int64_t i = 0; i < own->count; i++) own->index[n][i] = given[i];
    }
    entries_drop_gaps(own);
    return entries_find_reach(owner, own);
}

tenfold_status source_list_edited(source *derived, edit by) {
    sparse_tensor x = *derived->original->sparse;
    matrix values;
    TRY(matrix_clone(derived->memory, entry_values(&x.local), &values));
    x.local.values = values.data;
    for (int64_t i = 0; i < x.local.count; i++) {
        block one = entries_block(&x.local, i);
        TRY(by.apply(by.state, &one));
    }
    if (x.unlisted_are_missing && elements(values.type)->inspect(values.columns, values.data).missing > 0)
        TRY(drop_gaps(derived->memory, &x));
    x.listed = (double)x.local.count;
    TRY(team_total(x.layout.team, 1, &x.listed));
    return source_of_sparse(&x, derived);
}

tenfold_status source_edited(pool *owner, source *from, edit by, source **result) {
    TRY(source_derive(owner, from, "", result));
    source *derived = *result;
    if (from->sparse) return source_list_edited(derived, by);
    if (source_streams_file(from)) return source_stream_edited(derived, NULL, by);
    TRY(tensor_create_checked(owner, &from->x.layout, from->x.local.type, from->x.local.storage, &derived->x));
    TRY(slabs_gather(source_slabs(from), &derived->x.local));
    derived->may_be_overwritten = true;
    return by.apply(by.state, &derived->x.local);
}
