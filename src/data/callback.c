#include "data/callback.h"

#include "data/stream/stream.h"
#include "dist/memory.h"

typedef struct callback_reader {
    piece_reader pieces;
    array_header header;
    chunking chunks;
    tenfold_box_callback callback;
    void *user_data;
} callback_reader;

static tenfold_status open_reader(pool *owner, const piece_reader *pieces, void **handle) {
    (void)owner;
    *handle = (void *)pieces->state;
    return TENFOLD_OK;
}

static tenfold_status ask_caller(void *handle, const block *part) {
    const callback_reader *reader = handle;
    int failed = reader->callback(NULL, part->box.start, part->box.extent, part->data, reader->user_data);
    return failed ? FAILED("the tensor's callback failed") : TENFOLD_OK;
}

/* In parts, so that the caller's own copies stay small. */
static tenfold_status read_box(void *handle, const block *wanted) {
    const callback_reader *reader = handle;
    return read_in_chunks(&reader->header, &reader->chunks, reader->header.type, ask_caller, handle, wanted, NULL);
}

tenfold_status source_of_callback(team *crew, tenfold_dtype type, grid_problem outline, tenfold_box_callback callback,
                                  void *user_data, const tenfold_options *options, source *result) {
    callback_reader *reader = NULL;
    layout on;
    TRY(POOL_NEW(result->memory, 1, &reader));
    *reader = (callback_reader){{.array = &reader->header,
                                 .needs_calling_thread = true,
                                 .open = open_reader,
                                 .read_box = read_box,
                                 .state = reader},
                                {.order = outline.order, .type = type},
                                .callback = callback,
                                user_data};
    for (int n = 0; n < outline.order; n++) {
        if (outline.chunk && outline.chunk[n] < 1) return INVALID("a chunk's length must be at least 1");
        reader->header.shape[n] = outline.shape[n];
        reader->pieces.chunk[n] = reader->chunks.size[n] =
            outline.chunk ? min64(outline.chunk[n], outline.shape[n]) : 1;
    }
    outline.chunk = reader->pieces.chunk;
    team_take_memory_option(crew, options);
    TRY(layout_choose_for(crew, options, outline, &on));
    result->memory_limit = option_bytes(options, "memory");
    result->x = tensor_outline(&on, type, C_ORDER);
    return stream_file(&reader->pieces, (file_stamp){0}, result);
}
