#include "data/halves.h"

#include "data/sparse/sparse.h"
#include "data/storage.h"
#include "linalg/entry_sort.h"

typedef struct half {
    layout layout;
    int mode, parity;
    block values;
} half;

static tenfold_status lay_out_half(pool *owner, const layout *whole, half *h) {
    split *rows = &h->layout.modes[h->mode];
    int64_t *bounds = NULL;
    h->layout = *whole;
    TRY(POOL_NEW(owner, rows->along.size + 1, &bounds));
    for (int part = 0; part <= rows->along.size; part++)
        bounds[part] = half_length(split_start_of(rows, part), h->parity);
    rows->bounds = bounds;
    rows->length = h->layout.shape[h->mode] = bounds[rows->along.size];
    return TENFOLD_OK;
}

static tenfold_status copy_with_gaps(const slab *part, void *job) {
    const half *h = job;
    block held = slab_block(part);
    range ranges[MAX_ORDER];
    for (int n = 0; n < h->layout.order; n++)
        ranges[n] = n == h->mode ? (range){h->parity, 2, h->layout.shape[n]} : (range){0, 1, h->layout.shape[n]};
    block_restore(&held, part->mask, 0);
    block selected = block_slice(&held, ranges);
    block_copy(&h->values, &selected);
    return part->mask ? slab_fill(part, &(filling){0}) : TENFOLD_OK;
}

static tenfold_status take_slabs(const dataset *data, half *h, source *result) {
    TRY(tensor_create(result->memory, &h->layout, data->type, data->order, &result->x));
    h->values = result->x.local;
    return slabs_visit(data_slabs(data), (pass_wishes){0}, copy_with_gaps, h);
}

static tenfold_status take_entries(const sparse_tensor *whole, const half *h, source *result) {
    const entry_list *own = &whole->local;
    box place = layout_box(&h->layout);
    int64_t count = 0;
    int64_t index[MAX_ORDER];
    entry_store *kept = NULL;
    for (int64_t i = 0; i < own->count; i++)
        count += (own->box.start[h->mode] + own->index[h->mode][i]) % 2 == h->parity;
    TRY(entry_store_create(result->memory, own->type, &place, count, &kept));
    for (int64_t i = 0; i < own->count; i++) {
        entries_index(own, i, index);
        if (index[h->mode] % 2 != h->parity) continue;
        index[h->mode] /= 2;
        entries_append(&kept->list, index, entries_value(own, i));
    }
    kept->list.fibres = own->fibres;
    TRY(entries_find_reach(result->memory, &kept->list));
    sparse_tensor x = {h->layout, kept->list, (double)count, whole->unlisted_are_missing};
    TRY(team_total(h->layout.team, 1, &x.listed));
    return source_of_sparse(&x, result);
}

tenfold_status dataset_of_half(pool *owner, dataset *data, int mode, int parity, dataset **result) {
    half h = {.mode = mode, .parity = parity};
    source *from = NULL;
    TRY(lay_out_half(owner, &data->layout, &h));
    TRY(POOL_NEW(owner, 1, &from));
    *from = source_in_memory(owner, "half of the tensor");
    TRY(data_fill(data, (filling){0}));
    data_release_cache(data);
    TRY(data->sparse ? take_entries(data->sparse, &h, from) : take_slabs(data, &h, from));
    block values = from->sparse ? block_of_matrix(entry_values(&from->sparse->local), 0) : from->x.local;
    block_restore(&values, NULL, data->exponent);
    return dataset_open(owner, from, (data_use){0}, result);
}
