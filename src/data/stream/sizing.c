#include "data/stream/sizing.h"

#include <math.h>

enum {
    SLABS_HELD = 4,             /* one that is read, one in use, and two for what is computed from it */
    LEAST_SLAB_BYTES = 1 << 20, /* which repays a slab's calls and messages */
    MOST_SLAB_BYTES = 64 << 20, /* whose runs are then long enough for a spinning disk */
    LEAST_SLABS = 8,            /* in a block, so that most of the reading overlaps with computing */
    LEAST_RUN_BYTES = 64 << 10,
    /* A slab reaches this far into the file's slowest mode. Contracting that mode then shrinks it at usual ranks. */
    SLAB_DEPTH = 64,
};

stream_geometry stream_geometry_of(const piece_reader *pieces, tenfold_dtype type, const box *largest_block) {
    stream_geometry of = {type, *largest_block, pieces ? pieces->array->storage : C_ORDER,
                          .is_sequential = pieces && pieces->is_sequential};
    for (int n = 0; n < of.block.order; n++) of.chunk[n] = pieces ? pieces->chunk[n] : 1;
    return of;
}

static box one_chunk(const stream_geometry *of) {
    box chunk = of->block;
    for (int n = 0; n < chunk.order; n++) chunk.extent[n] = min64(chunk.extent[n], of->chunk[n]);
    return chunk;
}

/* A slab of about so many bytes, or of a chunk if that is more. */
static int64_t slab_entries(const stream_geometry *of, double bytes) {
    box chunk = one_chunk(of);
    int64_t entries = (int64_t)fmin(fmax(bytes, LEAST_SLAB_BYTES), MOST_SLAB_BYTES) / dtype_bytes(of->type);
    return max64(box_size(&chunk), min64(entries, ceil_div(box_size(&of->block), LEAST_SLABS)));
}

/* Beside the slabs, a file's reader has two buffers and a writer one, and a chunk is inflated from one into another. */
static double working_bytes(const stream_geometry *of, int64_t entries) {
    double entry = (double)dtype_bytes(of->type);
    double wide = (double)dtype_bytes(dtype_wide(of->type));
    double buffer = fmin(PIECE_BYTES, (double)entries * wide);
    return SLABS_HELD * (double)entries * entry + 3 * buffer +
           3 * (double)size_product(of->block.order, of->chunk) * wide;
}

double stream_least_bytes(const stream_geometry *of) {
    return working_bytes(of, slab_entries(of, 0));
}

/* The slabs take up to a quarter of the room. Their size is a power of two, so that the order of the sums does not
 * change with every megabyte that is free. */
stream_budget stream_budget_of(const stream_geometry *of, double room) {
    int64_t entries = slab_entries(of, exp2(floor(log2(fmax(1, room / (4 * SLABS_HELD))))));
    return (stream_budget){entries, fmax(0, room - working_bytes(of, entries))};
}

/* Lengthens a mode towards `wanted`, by whole chunks, as far as `most` entries allow. Returns whether it is whole. */
static bool grow(const stream_geometry *of, int mode, int64_t wanted, int64_t most, box *size) {
    int64_t chunk = of->chunk[mode];
    int64_t whole = of->block.extent[mode];
    int64_t affordable = most / (box_size(size) / size->extent[mode]);
    int64_t length = min64(affordable, ceil_div(min64(wanted, whole), chunk) * chunk);
    size->extent[mode] = max64(size->extent[mode], length >= whole ? whole : length / chunk * chunk);
    return size->extent[mode] == whole;
}

/* Cutting through chunks is the last resort, since each is then decoded for every slab that it meets. */
static box smallest_slab(const stream_geometry *of, unsigned whole_modes, int64_t most) {
    box size = one_chunk(of);
    for (int n = 0; n < size.order; n++)
        if (whole_modes & 1U << n) size.extent[n] = of->block.extent[n];
    for (int axis = 0; axis < size.order && box_size(&size) > most; axis++) {
        int mode = axis_mode(of->file_order, size.order, axis);
        if (!(whole_modes & 1U << mode)) size.extent[mode] = max64(1, most / (box_size(&size) / size.extent[mode]));
    }
    return size;
}

static int64_t wanted_run(const stream_geometry *of, int64_t entries, pass_wishes wishes) {
    if (of->is_sequential) return entries;
    if (wishes.written_in) return *wishes.written_in == of->file_order ? entries : (int64_t)sqrt((double)entries);
    return max64(entries / SLAB_DEPTH, LEAST_RUN_BYTES / dtype_bytes(of->type));
}

box stream_slab_size(const stream_geometry *of, stream_budget budget, pass_wishes wishes) {
    int order = of->block.order;
    int64_t usual = budget.slab_entries;
    /* Whole modes leave little for the others, so such slabs may share most of the spare memory. */
    double more = wishes.whole_modes ? budget.spare_bytes / 3 / (double)dtype_bytes(of->type) : 0;
    int64_t most = usual + (int64_t)fmin(more, (double)box_size(&of->block));
    box size = smallest_slab(of, wishes.whole_modes, most);
    int64_t for_runs = max64(usual, min64(most, 2 * box_size(&of->block) / LEAST_SLABS));
    int64_t run = wanted_run(of, usual, wishes);
    for (int axis = order - 1; axis >= 0; axis--) {
        int mode = axis_mode(of->file_order, order, axis);
        if (!grow(of, mode, run, for_runs, &size)) break;
        run = ceil_div(run, size.extent[mode]);
    }
    for (int axis = 0; axis < order && !of->is_sequential; axis++)
        if (!grow(of, axis_mode(of->file_order, order, axis), INT64_MAX, usual, &size)) break;
    for (int n = 0; n < order; n++) { /* as many slabs, but even ones */
        int64_t even = ceil_div(of->block.extent[n], ceil_div(of->block.extent[n], size.extent[n]));
        size.extent[n] = min64(size.extent[n], ceil_div(even, of->chunk[n]) * of->chunk[n]);
    }
    return size;
}
