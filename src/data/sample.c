#include "data/sample.h"

#include <math.h>

#include "data/gaps.h"
#include "data/sparse/sparse.h"
#include "linalg/entry_sort.h"
#include "linalg/fibre.h"

typedef struct sampling {
    double *chances[MAX_ORDER]; /* of each slice. An entry has the largest of its slices' */
    entry_list *list;           /* NULL while the entries are counted */
    int64_t count;
} sampling;

/* Every mode deals an equal part of `most` evenly to its slices. */
static tenfold_status find_chances(pool *owner, dataset *data, double most, sampling *s) {
    const layout *on = &data->layout;
    for (int n = 0; n < on->order; n++) {
        const double *gaps = NULL;
        double length = (double)on->shape[n];
        TRY(gaps_by_slice(data, n, &gaps));
        TRY(POOL_NEW(owner, on->shape[n], &s->chances[n]));
        for (int64_t i = 0; i < on->shape[n]; i++)
            s->chances[n][i] = data_observed(data) <= most
                                   ? 1
                                   : most / on->order / length / fmax(1, layout_places(on) / length - gaps[i]);
    }
    return TENFOLD_OK;
}

static bool is_chosen(const sampling *s, int order, const int64_t *index) {
    double chance = 0;
    for (int n = 0; n < order; n++) chance = fmax(chance, s->chances[n][index[n]]);
    return chance >= 1 || (double)scramble_bits((uint64_t)place_digest(order, index)) < chance * (double)UINT64_MAX;
}

static tenfold_status sample_slab(const slab *part, void *job) {
    sampling *s = job;
    block own = slab_block(part);
    for (fibre along = fibre_first(&own); along.count > 0; fibre_next(&along)) {
        fibre entry = along;
        int64_t bit = block_offset(&own, along.index);
        entry.count = 1;
        for (int64_t i = 0; i < along.count; i++, bit += own.stride[along.mode]) {
            double parts[2] = {0};
            entry.index[along.mode] = along.index[along.mode] + i;
            if (mask_is_set(part->mask, bit) || !is_chosen(s, own.box.order, entry.index)) continue;
            if (!s->list) {
                s->count++;
                continue;
            }
            if (s->list->count == s->count) return INVALID("the tensor changed while it was read");
            fibre_load(&entry, &own, parts);
            entries_append(s->list, entry.index, CMPLX(parts[0], parts[1]));
        }
    }
    return TENFOLD_OK;
}

static tenfold_status list_sample(pool *owner, dataset *data, double most, sparse_tensor *result) {
    SCOPED_POOL(scratch);
    const layout *on = &data->layout;
    box place = layout_box(on);
    sampling s = {0};
    entry_store *kept = NULL;
    TRY(find_chances(&scratch, data, most, &s));
    TRY(slabs_visit(data_slabs(data), (pass_wishes){.ignores_gaps = true, .needs_only_mask = true}, sample_slab, &s));
    TRY(entry_store_create(owner, data->type, &place, s.count, &kept));
    s.list = &kept->list;
    TRY(slabs_visit(data_slabs(data), (pass_wishes){.ignores_gaps = true}, sample_slab, &s));
    TRY(entries_choose_fibres(s.list));
    TRY(entries_sort(s.list, every_mode(on->order), on->team->cpu.threads));
    TRY(entries_find_reach(owner, s.list));
    *result = (sparse_tensor){*on, *s.list, (double)s.list->count, .unlisted_are_missing = true};
    return team_total(on->team, 1, &result->listed);
}

tenfold_status dataset_of_observed(pool *owner, dataset *data, double most, dataset **result) {
    source *from = NULL;
    sparse_tensor x;
    *result = data;
    if (data->sparse) return TENFOLD_OK;
    TRY(list_sample(owner, data, most, &x));
    TRY(POOL_NEW(owner, 1, &from));
    *from = source_in_memory(owner, "the observed entries");
    TRY(source_of_sparse(&x, from));
    return dataset_open(owner, from, (data_use){0}, result);
}
