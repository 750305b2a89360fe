#include "data/copies.h"

#include <string.h>

#include "data/sparse/sparse.h"
#include "dist/collectives.h"
#include "dist/exchange.h"
#include "linalg/entry_sort.h"

typedef struct copying {
    const block *wanted;
    bool is_own; /* each process wants its own block */
} copying;

static tenfold_status copy_slab(const slab *part, void *state) {
    const copying *job = state;
    block held = slab_block(part);
    block_restore(&held, part->mask, 0);
    if (job->is_own) block_copy(job->wanted, &held);
    tenfold_status status = job->is_own ? TENFOLD_OK : exchange(&part->x.layout.team->all, &held, job->wanted);
    if (part->mask) TRY(slab_fill(part, &(filling){0}));
    return status;
}

tenfold_status data_copy_entries(const dataset *data, const block *wanted, bool are_own) {
    TRY(data_fill(data, (filling){0}));
    if (data->missing) data_invalidate_all(data);
    return data->sparse ? sparse_visit(data->sparse, copy_slab, &(copying){wanted, are_own})
                        : slabs_visit(data_slabs(data), (pass_wishes){0}, copy_slab, &(copying){wanted, are_own});
}

tenfold_status source_of_dataset(pool *owner, const dataset *data, edit by, source **result) {
    source *from = data->source;
    if (from->sparse || source_streams_file(from)) return source_edited(owner, from, by, result);
    TRY(source_derive(owner, from, "", result));
    source *copy = *result;
    copy->may_be_overwritten = true;
    TRY(tensor_create_checked(owner, &data->layout, data->type, data->order, &copy->x));
    TRY(data_copy_entries(data, &copy->x.local, true));
    block_restore(&copy->x.local, NULL, data->exponent);
    return by.apply(by.state, &copy->x.local);
}

double replica_bytes(const dataset *data) {
    enum { SORTING_BYTES = 12 };
    if (!data->sparse) return layout_places(&data->layout) * (double)dtype_bytes(data->type);
    return data->sparse->listed * (double)(listed_bytes(data->layout.order, data->type) + SORTING_BYTES);
}

static tenfold_status gather_list(pool *owner, const sparse_tensor *x, sparse_tensor *result) {
    const entry_list *own = &x->local;
    team *crew = x->layout.team;
    entry_list *all = &result->local;
    *result = *x;
    *all = (entry_list){own->type, .box = box_whole(x->layout.order, x->layout.shape)};
    for (int n = 0; n < all->box.order; n++) {
        SCOPED_POOL(scratch);
        int32_t *index = NULL;
        TRY(POOL_NEW(&scratch, own->count, &index));
        for (int64_t i = 0; i < own->count; i++) index[i] = own->index[n][i] + (int32_t)own->box.start[n];
        TRY(group_gather_lists(owner, &crew->all, sizeof *index, own->count, index, &all->count,
                               (void *)&all->index[n]));
    }
    TRY(group_gather_lists(owner, &crew->all, dtype_bytes(own->type), own->count, own->values, &all->count,
                           (void *)&all->values));
    TRY(entries_choose_fibres(all));
    TRY(entries_sort(all, every_mode(all->box.order), crew->cpu.threads));
    return entries_find_reach(owner, all);
}

tenfold_status replica_gather(pool *owner, const dataset *data, replica *result) {
    box whole = box_whole(data->layout.order, data->layout.shape);
    *result = (replica){.order = whole.order};
    memcpy(result->shape, whole.extent, sizeof result->shape);
    if (data->sparse) return gather_list(owner, data->source->sparse, &result->list);
    TRY(block_create(owner, data->type, data->order, &whole, &result->dense));
    TRY(data_copy_entries(data, &result->dense, false));
    block_restore(&result->dense, NULL, data->exponent);
    return TENFOLD_OK;
}

tenfold_status replica_open(pool *owner, const replica *whole, team *alone, dataset **result) {
    sparse_tensor list = whole->list;
    int64_t ones[MAX_ORDER];
    source *from = NULL;
    TRY(POOL_NEW(owner, 1, &from));
    *from = source_in_memory(owner, "the tensor");
    for (int n = 0; n < whole->order; n++) ones[n] = 1;
    TRY(layout_on_grid(alone, whole->order, whole->shape, ones, &list.layout));
    TRY(whole->dense.data ? source_of_loan(alone, whole->shape, &whole->dense, from) : source_of_sparse(&list, from));
    return dataset_open(owner, from, (data_use){0}, result);
}
