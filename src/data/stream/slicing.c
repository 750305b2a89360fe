#include "data/stream/slicing.h"

#include "data/stream/origin.h"
#include "data/stream/stream.h"
#include "description/items.h"

bool stream_reads_slices(const source *from) {
    const piece_reader *file = source_is_streamed(from) ? stream_plain_file(from, &(file_stamp){0}) : NULL;
    return file && !file->is_sequential;
}

/* The smallest box of the tensor that has a box of the slice. */
static box box_around(const range *ranges, box part) {
    for (int n = 0; n < part.order; n++) {
        int64_t first = ranges[n].start + ranges[n].step * part.start[n];
        int64_t last = first + ranges[n].step * (part.extent[n] - 1);
        part.start[n] = min64(first, last);
        part.extent[n] = max64(first, last) + 1 - part.start[n];
    }
    return part;
}

static tenfold_status read_part(const piece_reader *file, void *handle, const range *ranges, const box *part,
                                const block *wanted) {
    SCOPED_POOL(scratch);
    box around = box_around(ranges, *part);
    block values;
    TRY(block_create(&scratch, wanted->type, file->array->storage, &around, &values));
    TRY(pieces_read(file, handle, &values));
    block selected = block_slice(&values, ranges);
    block_copy(wanted, &selected);
    return TENFOLD_OK;
}

tenfold_status stream_read_slice(const source *from, const range *ranges, const block *wanted) {
    SCOPED_POOL(scratch);
    const origin *given = from->state;
    const piece_reader *file = given->file;
    void *handle = NULL;
    if (box_size(&wanted->box) == 0) return TENFOLD_OK;
    selection all = selection_of_ranges(wanted->box.order, ranges);
    box around = box_around(ranges, wanted->box);
    box chunks = chunks_under(&around, file->chunk);
    int64_t most = PIECE_BYTES / dtype_bytes(wanted->type) / size_product(around.order, file->chunk);
    tiling cells = tiling_of(&chunks, file->array->storage, max64(1, most));
    TRY(origin_check(given, file->open(&scratch, file, &handle)));
    for (int64_t i = 0; i < cells.count; i++) {
        box cell = entries_of_chunks(tiling_tile(&cells, i), file->chunk);
        box met = selection_within(&all, &cell);
        box part = box_intersect(&met, &wanted->box);
        if (box_size(&part) > 0) TRY(origin_check(given, read_part(file, handle, ranges, &part, wanted)));
    }
    return TENFOLD_OK;
}
