#include "solve/driver/section.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

typedef struct kept {
    struct kept *older;
    held_array array;
    const series *list; /* if set, it gives the array's length and data at the time of saving */
    bool replicated;    /* whole on every process, so the root alone writes it */
} kept;

typedef struct entry_name {
    char text[NAME_CAPACITY];
} entry_name;

static entry_name name_on(const section *on, const char *name) {
    entry_name full;
    snprintf(full.text, sizeof full.text, "state_%s%.100s", on->prefix, name);
    return full;
}

section section_within(const section *outer, const char *name, pool *owner) {
    section inner = {outer->store, owner && !outer->store ? owner : outer->owner, ""};
    snprintf(inner.prefix, sizeof inner.prefix, "%.90s%.32s_", outer->prefix, name);
    return inner;
}

static const array_header *find_saved(const section *on, const char *name) {
    return on->store && on->store->saved ? container_find(on->store->saved, name_on(on, name).text) : NULL;
}

bool section_holds(const section *on, const char *name) {
    section parts = section_within(on, name, NULL);
    return find_saved(on, name) || find_saved(&parts, "factor_0");
}

static tenfold_status restore(const container *file, const array_header *saved, const int64_t *shape,
                              const block *own) {
    int order = own->box.order;
    if (*saved->flaw || saved->order != order || memcmp(saved->shape, shape, (size_t)order * sizeof *shape) != 0)
        return INVALID("%s: the checkpoint is damaged: %s is not an array of %s numbers", file->path, saved->name,
                       shape_text(order, shape).text);
    return container_read(file, saved, own);
}

static tenfold_status keep_block(const section *on, const char *name, const int64_t *shape, const block *own,
                                 bool is_primary, kept item) {
    if (!on->store) return TENFOLD_OK;
    const array_header *saved = find_saved(on, name);
    kept *entry = NULL;
    if (saved) TRY(restore(on->store->saved, saved, shape, own));
    TRY(POOL_NEW(on->owner, 1, &entry));
    *entry = item;
    entry->array = held_array_of(name_on(on, name).text, own->box.order, shape, own->type, own, is_primary);
    entry->older = on->store->newest;
    on->store->newest = entry;
    on->store->count++;
    return TENFOLD_OK;
}

static block block_of_numbers(int64_t count, const double *values) {
    box whole = box_whole(1, &count);
    return block_over(TENFOLD_FLOAT64, C_ORDER, &whole, values);
}

tenfold_status keep_numbers(const section *on, const char *name, int64_t count, double *values) {
    block numbers = block_of_numbers(count, values);
    return keep_block(on, name, &count, &numbers, true, (kept){.replicated = true});
}

tenfold_status keep_series(const section *on, const char *name, series *list) {
    const array_header *saved = find_saved(on, name);
    if (saved) {
        TRY(POOL_NEW(on->owner, saved->shape[0], &list->values));
        list->count = list->capacity = saved->shape[0];
    }
    block numbers = block_of_numbers(list->count, list->values);
    return keep_block(on, name, &list->count, &numbers, true, (kept){.list = list, .replicated = true});
}

tenfold_status keep_factor(const section *on, const char *name, const factor *a) {
    block own = block_of_matrix(a->local, split_start(&a->rows));
    return keep_block(on, name, (int64_t[]){a->rows.length, a->local.columns}, &own, split_is_primary(&a->rows),
                      (kept){.replicated = a->rows.along.team->all.size == 1});
}

/* On the run's team, or whole on every process. */
static tenfold_status keep_tensor(const section *on, const char *name, const tensor *x) {
    return keep_block(on, name, x->layout.shape, &x->local, true, (kept){.replicated = x->layout.team->all.size == 1});
}

tenfold_status keep_model(const section *on, const char *name, const model *m) {
    if (!on->store) return TENFOLD_OK;
    section parts = section_within(on, name, NULL);
    for (int n = 0; n < m->layout.order; n++) TRY(keep_factor(&parts, numbered_text("factor", n).text, &m->factors[n]));
    if (m->weights) return keep_numbers(&parts, "weights", m->size.terms, m->weights);
    for (int64_t term = 0; term < m->size.terms; term++) {
        tensor core = model_core(m, term);
        TRY(keep_tensor(&parts, numbered_text("core", term).text, &core));
    }
    return TENFOLD_OK;
}

void section_forget(const section *on) {
    if (!on->store) return;
    entry_name start = name_on(on, "");
    for (kept **link = &on->store->newest; *link;) {
        bool is_within = strncmp((*link)->array.header.name, start.text, strlen(start.text)) == 0;
        on->store->count -= is_within;
        if (is_within) *link = (*link)->older;
        if (!is_within) link = &(*link)->older;
    }
}

tenfold_status series_extend(pool *owner, series *list, int64_t count, const double *values) {
    enum { LEAST_CAPACITY = 16 };
    if (list->count + count > list->capacity) {
        int64_t capacity = list->capacity + list->count + count + LEAST_CAPACITY;
        double *longer = NULL;
        TRY(pool_allocate(owner, capacity, sizeof *longer, &longer));
        if (list->count) memcpy(longer, list->values, (size_t)list->count * sizeof *longer);
        *list = (series){longer, list->count, capacity};
    }
    if (count) memcpy(list->values + list->count, values, (size_t)count * sizeof *values);
    list->count += count;
    return TENFOLD_OK;
}

void store_add_arrays(const store *all, bool is_root, container_contents *contents) {
    for (const kept *item = all->newest; item; item = item->older) {
        held_array array = item->array;
        if (item->list) {
            if (item->list->count == 0) continue;
            array.header.shape[0] = item->list->count;
            array.held = block_of_numbers(item->list->count, item->list->values);
        }
        if (item->replicated && !is_root) array.held.box = box_nothing(array.header.order);
        contents->arrays[contents->count++] = array;
    }
}
