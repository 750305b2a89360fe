/* A listing into dense blocks. In each round every process parses a batch, and takes what it wants of all of them. */
#include <math.h>

#include "io/listing/listing.h"
#include "kernels/mask.h"
#include "tensor/sparse.h"

typedef struct placer {
    const block *wanted;
    block marks;          /* the same box, dense, for the bits */
    mask_word *is_listed; /* NULL where repeats add up */
    bool has_repeat;
    int64_t repeated[MAX_ORDER];
} placer;

static tenfold_status fill_batch(const listing *all, void *cursor, int64_t capacity, entry_list *batch) {
    listed_entry entry = {0};
    for (batch->count = 0; batch->count < capacity; entries_append(batch, entry.index, entry.value)) {
        TRY(listing_next(all, cursor, &entry));
        if (entry.line == 0) break;
    }
    return TENFOLD_OK;
}

static tenfold_status gather_batches(pool *owner, team *crew, const entry_list *own, entry_list *all) {
    *all = *own;
    for (int array = 0; array <= own->box.order; array++)
        TRY(group_gather_lists(owner, &crew->all, entry_item_bytes(own, array), own->count, entry_array(own, array),
                               &all->count,
                               array < own->box.order ? (void *)&all->index[array] : (void *)&all->values));
    return TENFOLD_OK;
}

static void mark_entry(placer *p, const entry_list *batch, int64_t entry) {
    int64_t place = entries_offset_in(batch, entry, &p->marks);
    if (mask_is_set(p->is_listed, place) && !p->has_repeat) {
        p->has_repeat = true;
        entries_index(batch, entry, p->repeated);
    }
    p->is_listed[place / MASK_WORD_BITS] |= (mask_word)1 << place % MASK_WORD_BITS;
}

static void place_batch(placer *p, const entry_list *batch) {
    const block *wanted = p->wanted;
    const double *values = batch->values;
    for (int64_t i = 0; i < batch->count; i++) {
        int64_t offset = entries_offset_in(batch, i, wanted);
        if (offset < 0) continue;
        void *real_part = dtype_advance(wanted->type, wanted->data, offset);
        if (p->is_listed) mark_entry(p, batch, i);
        if (dtype_is_single(wanted->type))
            *(float *)real_part = (p->is_listed ? 0 : *(float *)real_part) + (float)values[i];
        else
            *(double *)real_part = (p->is_listed ? 0 : *(double *)real_part) + values[i];
    }
}

tenfold_status listing_read(const container *file, int index, const block *wanted) {
    SCOPED_POOL(scratch);
    listing *all = file->listing;
    box whole = box_whole(file->arrays[index].order, file->arrays[index].shape);
    int64_t capacity = 1 + PIECE_BYTES / listed_bytes(whole.order, TENFOLD_FLOAT64) / file->team->all.size;
    placer p = {wanted, .marks = block_over(wanted->type, C_ORDER, &wanted->box, NULL)};
    entry_store *own = NULL;
    void *cursor = NULL;
    entry_store_clear(all->kept);
    TRY(entry_store_create(&scratch, TENFOLD_FLOAT64, &whole, capacity, &own));
    if (all->unlisted_are_missing) TRY(POOL_NEW(&scratch, mask_words(box_size(&wanted->box)), &p.is_listed));
    TRY(listing_begin(&scratch, all, &cursor));
    block_fill(wanted, all->unlisted_are_missing ? NAN : 0);
    for (entry_list batches = {.count = 1}; batches.count > 0;) {
        SCOPED_POOL(round);
        TRY(fill_batch(all, cursor, capacity, &own->list));
        TRY(gather_batches(&round, file->team, &own->list, &batches));
        place_batch(&p, &batches);
    }
    TRY(team_pick_index(file->team, &p.has_repeat, p.repeated));
    return p.has_repeat ? listing_refuse_repeat(all, p.repeated) : TENFOLD_OK;
}
