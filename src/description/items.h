/* A box of a variable's items, of any type, as they are stored. All is local. */
#pragma once

#include "coding/bytes.h"
#include "linalg/selection.h"

/* In place of an item's size, for texts and lists. Each of these is held as a byte_reader. */
enum { VARYING_BYTES = 0 };

/* Dense and in C order. A view. */
typedef struct items {
    box box;
    int64_t item_bytes;
    void *data;
} items;

static inline int64_t item_room(int64_t item_bytes) {
    return item_bytes == VARYING_BYTES ? (int64_t)sizeof(byte_reader) : item_bytes;
}

static inline int64_t items_room(const items *x) {
    return size_times(box_size(&x->box), item_room(x->item_bytes));
}

/* Not initialised. */
MUST_CHECK tenfold_status items_create(pool *owner, int64_t item_bytes, const box *place, items *result);
/* Gives items of varying size their own copies of the bytes. */
MUST_CHECK tenfold_status items_keep_bytes(pool *owner, const items *x);

/* The part of a selection that lies in a box. Its picks ascend or descend, and keep the order of the modes. */
box selection_within(const selection *s, const box *place);
/* Copies what `from` has of a box of such a selection. NULL selects everything. */
void items_select(const items *to, const selection *s, const items *from);

/* Exactly, and deflated. Reading takes a result whose box and size are set. */
MUST_CHECK tenfold_status put_items(byte_writer *to, const items *x);
MUST_CHECK tenfold_status get_items(pool *owner, byte_reader *from, items *result);

/* The sum of a hash of each item and its place in the shape, so the digests of a variable's parts add up. */
uint64_t items_digest(const items *x, const int64_t *shape);
