#include "tensor/sparse.h"

#include <math.h>

#include "base/text.h"
#include "dist/balance.h"
#include "dist/deliver.h"
#include "linalg/entry_sort.h"

static int64_t part_with(const int64_t *bounds, int64_t parts, int64_t index) {
    int64_t first = 0;
    for (int64_t count = parts; count > 1; count -= count / 2)
        first += bounds[first + count / 2] <= index ? count / 2 : 0;
    return first;
}

static tenfold_status send_to_owners(team *crew, const partition *cut, entry_store *entries) {
    SCOPED_POOL(scratch);
    const entry_list *list = &entries->list;
    uint32_t *owners = NULL;
    if (crew->all.size == 1) return TENFOLD_OK;
    TRY(POOL_NEW(&scratch, list->count, &owners));
    for (int n = 0; n < cut->order; n++)
        for (int64_t i = 0; cut->parts[n] > 1 && i < list->count; i++)
            owners[i] =
                (uint32_t)(owners[i] * cut->parts[n] + part_with(cut->bounds[n], cut->parts[n], list->index[n][i]));
    return deliver_entries(crew, entries, owners, &scratch);
}

tenfold_status sparse_send_to_layout(const layout *on, entry_store *entries) {
    SCOPED_POOL(scratch);
    partition cut = {on->order, .parts = {0}};
    layout_grid(on, cut.parts);
    for (int n = 0; n < on->order; n++) {
        TRY(POOL_NEW(&scratch, cut.parts[n] + 1, &cut.bounds[n]));
        for (int part = 0; part <= cut.parts[n]; part++) cut.bounds[n][part] = split_start_of(&on->modes[n], part);
    }
    return send_to_owners(on->team, &cut, entries);
}

tenfold_status team_pick_index(team *crew, bool *has, int64_t *index) {
    double lowest = *has ? (double)crew->all.rank : INFINITY;
    TRY(group_reduce(&crew->all, MPI_MIN, 1, &lowest));
    *has = !isinf(lowest);
    return *has ? group_broadcast(&crew->all, (int)lowest, MAX_ORDER * sizeof *index, index) : TENFOLD_OK;
}

static tenfold_status settle_repeats(team *crew, entry_list *list, repeat_rule rule) {
    int64_t index[MAX_ORDER] = {0};
    if (rule.kind == REPEATS_ADD) {
        entries_add_repeats(list);
        return TENFOLD_OK;
    }
    int64_t repeat = entries_find_repeat(list);
    bool has_repeat = repeat >= 0;
    if (has_repeat) entries_index(list, repeat, index);
    TRY(team_pick_index(crew, &has_repeat, index));
    if (!has_repeat) return TENFOLD_OK;
    if (rule.refuse) return rule.refuse(rule.context, index);
    return INVALID("the entry at (%s) is listed twice; where unlisted entries are missing, each has one value",
                   index_text(list->box.order, index).text);
}

tenfold_status sparse_assemble(pool *owner, team *crew, const tenfold_options *options, entry_store *entries,
                               bool unlisted_are_missing, repeat_rule repeats, sparse_tensor *result) {
    SCOPED_POOL(scratch);
    entry_list *list = &entries->list;
    balanced_partition chosen;
    *result = (sparse_tensor){.listed = (double)list->count, .unlisted_are_missing = unlisted_are_missing};
    TRY(team_total(crew, 1, &result->listed));
    TRY(partition_balance(&scratch, crew, options, crew->all.size, list, result->listed, &chosen));
    TRY(layout_of_partition(crew, list->box.extent, &chosen.cut, &result->layout));
    TRY(send_to_owners(crew, &chosen.cut, entries));
    return sparse_settle(owner, entries, repeats, result);
}

tenfold_status sparse_settle(pool *owner, entry_store *entries, repeat_rule repeats, sparse_tensor *result) {
    team *crew = result->layout.team;
    entry_list *list = &entries->list;
    list->box = layout_box(&result->layout);
    for (int n = 0; n < list->box.order; n++)
        for (int64_t i = 0; list->box.start[n] > 0 && i < list->count; i++)
            list->index[n][i] -= (int32_t)list->box.start[n];
    TRY(entries_choose_fibres(list));
    TRY(entries_sort(list, every_mode(list->box.order), crew->cpu.threads));
    TRY(settle_repeats(crew, list, repeats));
    if (result->unlisted_are_missing) entries_drop_gaps(list);
    TRY(entries_find_reach(owner, list));
    result->local = *list;
    result->listed = (double)list->count;
    return team_total(crew, 1, &result->listed);
}

typedef struct visit {
    const sparse_tensor *x;
    slab_action *action;
    void *job;
} visit;

static tenfold_status visit_part(const slab *part, void *context) {
    const visit *v = context;
    block values = slab_block(part);
    block_fill(&values, v->x->unlisted_are_missing ? NAN : 0);
    entries_copy_to(&v->x->local, &values);
    return v->action(part, v->job);
}

tenfold_status sparse_visit(const sparse_tensor *x, slab_action *action, void *job) {
    const double most_places = 0x1p42; /* an hour of one core's time */
    const double workspace_bytes = 16e6;
    tensor outline = tensor_outline(&x->layout, x->local.type, C_ORDER);
    slab whole = slab_of_tensor(&outline);
    if (layout_places(&x->layout) > most_places)
        return INVALID("a sparse %s tensor has too many places to be gone through one by one; a .tns file lists its "
                       "entries",
                       shape_text(x->layout.order, x->layout.shape).text);
    return slab_visit_parts(&whole, workspace_bytes, visit_part, &(visit){x, action, job});
}

tenfold_status sparse_count_by_slice(pool *owner, const sparse_tensor *x, int mode, double **counts) {
    const entry_list *own = &x->local;
    TRY(POOL_NEW(owner, x->layout.shape[mode], counts));
    for (int64_t i = 0; i < own->count; i++) (*counts)[own->box.start[mode] + own->index[mode][i]]++;
    return group_reduce(&x->layout.team->all, MPI_SUM, x->layout.shape[mode], *counts);
}
