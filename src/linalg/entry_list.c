#include "linalg/entry_list.h"

#include <math.h>
#include <string.h>

#include "linalg/fibre.h"

static void clear_store(void *store) {
    entry_store_clear(store);
}

tenfold_status entry_store_create(pool *owner, tenfold_dtype type, const box *place, int64_t capacity,
                                  entry_store **result) {
    TRY(POOL_NEW(owner, 1, result));
    entry_list *list = &(*result)->list;
    *list = (entry_list){.type = type, .box = *place};
    TRY(pool_defer(owner, clear_store, *result));
    for (int array = 0; array <= place->order; array++) {
        SCOPED_POOL(memory);
        void *items = NULL;
        TRY(pool_allocate(&memory, capacity, entry_item_bytes(list, array), (void *)&items));
        entry_store_replace(*result, array, &memory, items);
    }
    return TENFOLD_OK;
}

void entry_store_replace(entry_store *store, int array, pool *with, void *items) {
    pool_release(&store->arrays[array]);
    pool_adopt(&store->arrays[array], with);
    if (array < store->list.box.order)
        store->list.index[array] = items;
    else
        store->list.values = items;
}

tenfold_status entry_store_move(pool *owner, entry_store *from, entry_store **result) {
    TRY(POOL_NEW(owner, 1, result));
    TRY(pool_defer(owner, clear_store, *result));
    **result = *from;
    *from = (entry_store){.list = {.type = from->list.type, .box = from->list.box}};
    return TENFOLD_OK;
}

void entry_store_clear(entry_store *store) {
    for (int array = 0; array <= MAX_ORDER; array++) pool_release(&store->arrays[array]);
    store->list = (entry_list){.type = store->list.type, .box = store->list.box};
}

entry_list entries_part(const entry_list *list, int64_t first, int64_t count) {
    entry_list part = {list->type, list->box, count, .values = dtype_advance(list->type, list->values, first)};
    for (int n = 0; n < list->box.order; n++) part.index[n] = list->index[n] + first;
    return part;
}

tenfold_status entries_with_zeros(pool *owner, const entry_list *list, entry_list *result) {
    *result = *list;
    result->type = dtype_wide(list->type);
    return pool_zeroed(owner, list->count, dtype_bytes(result->type), (void *)&result->values);
}

void entries_append(entry_list *list, const int64_t *index, double complex value) {
    const double parts[] = {creal(value), cimag(value)};
    int64_t width = dtype_parts(list->type);
    for (int n = 0; n < list->box.order; n++) list->index[n][list->count] = (int32_t)(index[n] - list->box.start[n]);
    for (int64_t k = 0; k < width; k++) {
        if (dtype_is_single(list->type))
            ((float *)list->values)[list->count * width + k] = (float)parts[k];
        else
            ((double *)list->values)[list->count * width + k] = parts[k];
    }
    list->count++;
}

void entries_index(const entry_list *list, int64_t entry, int64_t *index) {
    for (int n = 0; n < list->box.order; n++) index[n] = list->box.start[n] + list->index[n][entry];
}

double complex entries_value(const entry_list *list, int64_t entry) {
    if (!dtype_is_single(list->type)) return matrix_get(entry_values(list), 0, entry);
    const float *parts = dtype_advance(list->type, list->values, entry);
    return CMPLX(parts[0], dtype_is_complex(list->type) ? parts[1] : 0);
}

block entries_block(const entry_list *list, int64_t entry) {
    block one = {list->type, C_ORDER, .box.order = list->box.order,
                 .data = dtype_advance(list->type, list->values, entry)};
    entries_index(list, entry, one.box.start);
    for (int n = 0; n < one.box.order; n++) one.box.extent[n] = one.stride[n] = 1;
    return one;
}

bool entries_may_meet(const entry_list *list, int64_t first, const box *place) {
    if (!list->reach) return true;
    const int32_t *reach = list->reach + first / STRETCH_ENTRIES * 2 * list->box.order;
    for (int n = 0; n < list->box.order; n++, reach += 2) {
        int64_t start = place->start[n] - list->box.start[n];
        if (reach[1] < start || reach[0] >= start + place->extent[n]) return false;
    }
    return true;
}

int64_t entries_offset_in(const entry_list *list, int64_t entry, const block *within) {
    int64_t offset = 0;
    for (int n = 0; n < list->box.order; n++) {
        int64_t local = list->box.start[n] + list->index[n][entry] - within->box.start[n];
        if (local < 0 || local >= within->box.extent[n]) return -1;
        offset += local * within->stride[n];
    }
    return offset;
}

void entries_copy_to(const entry_list *list, const block *target) {
    for (int64_t first = 0; first < list->count; first += STRETCH_ENTRIES) {
        if (!entries_may_meet(list, first, &target->box)) continue;
        for (int64_t entry = first; entry < min64(first + STRETCH_ENTRIES, list->count); entry++) {
            int64_t offset = entries_offset_in(list, entry, target);
            if (offset < 0) continue;
            matrix_copy(matrix_over(target->type, 1, 1, dtype_advance(target->type, target->data, offset)),
                        matrix_columns(entry_values(list), entry, 1));
        }
    }
}

int64_t entries_append_block(entry_list *list, const block *from, bool omits_gaps) {
    int64_t count = 0;
    int64_t index[MAX_ORDER];
    fibre_values numbers;
    for (fibre along = fibre_first(from); along.count > 0; fibre_next(&along)) {
        fibre_load(&along, from, numbers);
        memcpy(index, along.index, sizeof index);
        for (int64_t i = 0; i < along.count; i++, index[along.mode]++) {
            double complex value = matrix_get(matrix_over(dtype_wide(from->type), 1, along.count, numbers), 0, i);
            if (omits_gaps ? isnan(creal(value)) || isnan(cimag(value)) : value == 0) continue;
            if (list) entries_append(list, index, value);
            count++;
        }
    }
    return count;
}
