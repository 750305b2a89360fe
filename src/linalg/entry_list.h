/* A list of some of a tensor's entries, on one process. Like a block, it is a view. */
#pragma once

#include "linalg/block.h"

/* Entries that follow each other in a sorted list lie close together in every mode. So a stretch of them often lies
 * wholly outside a box, and can be passed over. */
enum { STRETCH_ENTRIES = 512 };

typedef struct entry_list {
    tenfold_dtype type;
    box box; /* the indices count from its start, and lie within it */
    int64_t count;
    int32_t *index[MAX_ORDER];
    void *values;
    const int32_t *reach; /* [stretch][mode][least, largest]; NULL if they are not known */
    unsigned fibres;      /* the bit of a mode whose fibres' entries follow each other, or 0 */
} entry_list;

/* A list that owns its arrays, each by itself, so that they can be replaced one at a time. */
typedef struct entry_store {
    entry_list list;
    pool arrays[MAX_ORDER + 1];
} entry_store;

/* The arrays of a list are numbered: the indices of each mode, and then the values. */
static inline int64_t entry_item_bytes(const entry_list *list, int array) {
    return array < list->box.order ? (int64_t)sizeof(int32_t) : dtype_bytes(list->type);
}

static inline void *entry_array(const entry_list *list, int array) {
    return array < list->box.order ? list->index[array] : list->values;
}

static inline int64_t listed_bytes(int order, tenfold_dtype type) {
    return order * (int64_t)sizeof(int32_t) + dtype_bytes(type);
}

static inline matrix entry_values(const entry_list *list) {
    return matrix_over(list->type, 1, list->count, list->values);
}

/* An empty list with room for so many entries. */
MUST_CHECK tenfold_status entry_store_create(pool *owner, tenfold_dtype type, const box *place, int64_t capacity,
                                             entry_store **result);
/* Puts all the memory of `with`, whose data is `items`, in place of one array. */
void entry_store_replace(entry_store *store, int array, pool *with, void *items);
/* A new store with all that `from` has, which is left empty. */
MUST_CHECK tenfold_status entry_store_move(pool *owner, entry_store *from, entry_store **result);
/* Gives back the arrays, and leaves the list empty. */
void entry_store_clear(entry_store *store);

/* A view of some of the entries. */
entry_list entries_part(const entry_list *list, int64_t first, int64_t count);
/* A view with other values, which are new: wide zeros. */
MUST_CHECK tenfold_status entries_with_zeros(pool *owner, const entry_list *list, entry_list *result);
/* The list must have room. The indices are the whole tensor's. */
void entries_append(entry_list *list, const int64_t *index, double complex value);
void entries_index(const entry_list *list, int64_t entry, int64_t *index);
double complex entries_value(const entry_list *list, int64_t entry);
/* One entry, as a block of its own. */
block entries_block(const entry_list *list, int64_t entry);
/* Whether the stretch that begins with that entry may have any in a box. */
bool entries_may_meet(const entry_list *list, int64_t first, const box *place);
/* Where an entry lies in a block, or -1. */
int64_t entries_offset_in(const entry_list *list, int64_t entry, const block *within);
/* Copies the entries that lie in a block into it. */
void entries_copy_to(const entry_list *list, const block *target);
/* Appends the elements of a block, but for those that are NaN if it `omits_gaps`, and otherwise those that are 0.
 * Returns how many that is. With a NULL list it only counts. */
int64_t entries_append_block(entry_list *list, const block *from, bool omits_gaps);
