#include "io/text/entries.h"

#include <math.h>

#include "dist/collectives.h"

typedef struct batch {
    int64_t count, capacity;
    int32_t *indices; /* [entry * order + mode] */
    double *values;
} batch;

static tenfold_status fill_batch(entry_reader *read, void *source, int order, batch *next) {
    listed_entry entry = {0};
    for (next->count = 0; next->count < next->capacity; next->count++) {
        TRY(read(source, &entry));
        if (entry.is_past_end) break;
        for (int n = 0; n < order; n++) next->indices[next->count * order + n] = (int32_t)entry.index[n];
        next->values[next->count] = entry.value;
    }
    return TENFOLD_OK;
}

/* Where an entry lies in the block, or -1. */
static int64_t offset_in(const block *own, const int32_t *index) {
    int64_t offset = 0;
    for (int n = 0; n < own->box.order; n++) {
        int64_t local = index[n] - own->box.start[n];
        if (local < 0 || local >= own->box.extent[n]) return -1;
        offset += local * own->stride[n];
    }
    return offset;
}

static void place_batch(const batch *entries, bool adds, const block *wanted) {
    for (int64_t i = 0; i < entries->count; i++) {
        int64_t offset = offset_in(wanted, entries->indices + i * wanted->box.order);
        if (offset < 0) continue;
        void *real_part = dtype_advance(wanted->type, wanted->data, offset);
        if (dtype_is_single(wanted->type))
            *(float *)real_part = (adds ? *(float *)real_part : 0) + (float)entries->values[i];
        else
            *(double *)real_part = (adds ? *(double *)real_part : 0) + entries->values[i];
    }
}

tenfold_status entries_read(const archive *file, bool unlisted_are_missing, entry_reader *read, void *source,
                            const block *wanted) {
    SCOPED_POOL(scratch);
    int order = file->arrays->order;
    int64_t index_bytes = order * (int64_t)sizeof(int32_t);
    batch next = {.capacity = min64(file->head->file_bytes, PIECE_BYTES / (index_bytes + (int64_t)sizeof(double)))};
    TRY(POOL_NEW(&scratch, next.capacity * order, &next.indices));
    TRY(POOL_NEW(&scratch, next.capacity, &next.values));
    block_fill(wanted, unlisted_are_missing ? NAN : 0);
    do {
        if (team_is_root(file->team)) TRY(fill_batch(read, source, order, &next));
        TRY(team_share(file->team, sizeof next.count, &next.count));
        TRY(team_share(file->team, next.count * index_bytes, next.indices));
        TRY(team_share(file->team, next.count * (int64_t)sizeof(double), next.values));
        place_batch(&next, !unlisted_are_missing, wanted);
    } while (next.count == next.capacity);
    return TENFOLD_OK;
}
