#include "data/parts/stacked.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "data/sparse/sparse.h"
#include "dist/collectives.h"
#include "dist/exchange.h"
#include "kernels/elements.h"
#include "linalg/entry_sort.h"
#include "model/slices.h"

tenfold_status deal_by_work(pool *owner, int64_t count, const double *work, int processes, int64_t **first) {
    double total = 0;
    double before = 0;
    int64_t k = 0;
    TRY(POOL_NEW(owner, processes + 1, first));
    for (int64_t i = 0; i < count; i++) total += work[i];
    for (int p = 1; p < processes; p++) {
        while (k < count && before + work[k] / 2 < total * p / processes) before += work[k++];
        (*first)[p] = k;
    }
    (*first)[processes] = count;
    return TENFOLD_OK;
}

tenfold_status stacked_lay_out(team *crew, int64_t own_count, const int64_t *own_lengths, int64_t columns,
                               tenfold_dtype type, source *result) {
    SCOPED_POOL(scratch);
    int64_t *first = NULL;
    int64_t *lengths = NULL;
    int64_t count = 0;
    int64_t rows = 0;
    stack *slices = NULL;
    layout on;
    TRY(POOL_NEW(&scratch, crew->all.size + 1, &first));
    TRY(group_gather(&crew->all, sizeof own_count, &own_count, first + 1));
    for (int p = 0; p < crew->all.size; p++) first[p + 1] += first[p];
    TRY(group_gather_lists(&scratch, &crew->all, sizeof *lengths, own_count, own_lengths, &count, (void *)&lengths));
    for (int64_t k = 0; k < count; rows += lengths[k++])
        if (lengths[k] == 0) return INVALID("%s: slice %" PRId64 " has no entries", result->name, k);
    TRY(status_about(result->name, shape_check(2, (int64_t[]){rows, columns})));
    TRY(json_put_in(result->description, "structure", "lengths", json_of_sizes(count, lengths)));
    TRY(stack_read(&scratch, result->description, TENFOLD_PARAFAC2, rows, &slices));
    TRY(slices_layout(crew, slices, first, columns, &on));
    result->x = tensor_outline(&on, type, C_ORDER);
    return TENFOLD_OK;
}

static tenfold_status create_dense(source *result) {
    layout on = result->x.layout;
    result->may_be_overwritten = true;
    return status_about(result->name,
                        tensor_create_checked(result->memory, &on, result->x.local.type, C_ORDER, &result->x));
}

tenfold_status stacked_take_entries(entry_store *entries, const tenfold_options *options, source *result) {
    sparse_tensor x = {result->x.layout, .listed = (double)entries->list.count, result->unlisted_are_missing};
    TRY(team_total(x.layout.team, 1, &x.listed));
    if (option_is(options, "storage", "sparse") ||
        (option_is(options, "storage", "auto") &&
         sparse_is_cheaper(x.listed, layout_places(&x.layout), entries->list.type))) {
        TRY(entry_store_move(result->memory, entries, &entries));
        TRY(sparse_settle(result->memory, entries, (repeat_rule){.kind = REPEATS_ADD}, &x));
        return source_of_sparse(&x, result);
    }
    TRY(create_dense(result));
    block_fill(&result->x.local, result->unlisted_are_missing ? NAN : 0);
    entries_copy_to(&entries->list, &result->x.local);
    return TENFOLD_OK;
}

/* Under the whole tensor's indices. */
static tenfold_status copy_entries(pool *owner, const sparse_tensor *x, entry_store **result) {
    box whole = box_whole(x->layout.order, x->layout.shape);
    int64_t index[MAX_ORDER];
    TRY(entry_store_create(owner, x->local.type, &whole, x->local.count, result));
    for (int64_t i = 0; i < x->local.count; i++) {
        entries_index(&x->local, i, index);
        entries_append(&(*result)->list, index, entries_value(&x->local, i));
    }
    return TENFOLD_OK;
}

/* A list's slices are dealt by their entries and rows. `slices` is NULL where each index of mode 0 is one. */
static tenfold_status deal_slices(pool *owner, const source *from, const stack *slices, int64_t **first) {
    int64_t count = slices ? slices->count : from->x.layout.shape[0];
    double *counts = NULL;
    double *work = NULL;
    if (from->sparse) TRY(sparse_count_by_slice(owner, from->sparse, 0, &counts));
    TRY(POOL_NEW(owner, count, &work));
    for (int64_t i = 0, k = 0; i < from->x.layout.shape[0]; i++) {
        k += slices ? i == slices->starts[k + 1] : i > 0;
        work[k] += 1 + (counts ? counts[i] : 0);
    }
    return deal_by_work(owner, count, work, from->x.layout.team->all.size, first);
}

static tenfold_status align_matrix(source *from, source *result) {
    SCOPED_POOL(scratch);
    team *crew = from->x.layout.team;
    tenfold_options as_list = options_with(NULL, "storage", "sparse");
    stack *slices = NULL;
    int64_t *first = NULL;
    entry_store *entries = NULL;
    tensor held;
    layout on;
    TRY(status_about(from->name,
                     stack_read(&scratch, from->description, TENFOLD_PARAFAC2, from->x.layout.shape[0], &slices)));
    TRY(deal_slices(&scratch, from, slices, &first));
    TRY(slices_layout(crew, slices, first, from->x.layout.shape[1], &on));
    bool is_aligned = split_start(on.modes) == split_start(from->x.layout.modes) &&
                      split_count(on.modes) == split_count(from->x.layout.modes) &&
                      from->x.layout.modes->along.size == crew->all.size;
    bool must_move = !is_aligned;
    TRY(team_any(crew, &must_move));
    if (!must_move) *result = *from;
    if (!must_move) return TENFOLD_OK;
    result->x = tensor_outline(&on, from->x.local.type, C_ORDER);
    if (from->sparse) {
        TRY(copy_entries(&scratch, from->sparse, &entries));
        TRY(sparse_send_to_layout(&on, entries));
        return stacked_take_entries(entries, &as_list, result);
    }
    TRY(source_hold(&scratch, from, &held));
    TRY(create_dense(result));
    return exchange(&crew->all, &held.local, &result->x.local);
}

/* The rows that this process's slices of a tensor keep. */
typedef struct kept_rows {
    layout whole;    /* on which it has whole slices */
    bool has_labels; /* without which only the rows at a slice's end may go, or the others would lose their place */
    int64_t *lengths, *indices, count;
} kept_rows;

static void keep_row(kept_rows *kept, int64_t k, int64_t j) {
    int64_t *length = &kept->lengths[k - split_start(kept->whole.modes)];
    int64_t added = kept->has_labels ? 1 : j + 1 - *length;
    if (kept->has_labels) kept->indices[kept->count] = j;
    *length += added;
    kept->count += added;
}

static tenfold_status describe_rows(const source *from, const kept_rows *kept, source *result) {
    SCOPED_POOL(scratch);
    const json_t *labels = described_labels(source_described(from), 1);
    json_t *rows = description_mode(result->description, 0);
    int64_t *indices = NULL;
    int64_t count = 0;
    json_object_del(rows, "labels");
    json_object_del(rows, "auxiliary");
    TRY(group_gather_lists(&scratch, &kept->whole.team->all, sizeof *indices, labels ? kept->count : 0, kept->indices,
                           &count, (void *)&indices));
    for (int64_t i = 0; i < count; i++)
        TRY(json_push_to(rows, "labels", json_incref(json_array_get(labels, (size_t)indices[i]))));
    return stacked_lay_out(kept->whole.team, split_count(kept->whole.modes), kept->lengths, kept->whole.shape[2],
                           from->x.local.type, result);
}

static bool is_empty_row(matrix row, bool are_zeros_unlisted) {
    magnitudes found = elements(row.type)->inspect(row.columns, row.data);
    return found.missing == row.columns || (are_zeros_unlisted && found.missing == 0 && found.largest == 0);
}

static tenfold_status stack_dense(source *from, kept_rows *kept, source *result) {
    SCOPED_POOL(scratch);
    const char *unlisted = description_gap_mark(from->description, "unlisted");
    const int64_t *shape = kept->whole.shape;
    tensor held;
    TRY(source_hold(&scratch, from, &held));
    if (kept->whole.team->all.size > 1 || !block_is_dense(&held.local) || held.local.storage != C_ORDER)
        TRY(tensor_move(&scratch, &held, &kept->whole, held.local.type, C_ORDER, &held));
    matrix rows = matrix_over(held.local.type, held.local.box.extent[0] * shape[1], shape[2], held.local.data);
    TRY(POOL_NEW(&scratch, rows.rows, &kept->indices));
    for (int64_t i = 0; i < rows.rows; i++)
        if (!is_empty_row(matrix_rows(rows, i, 1), kept->has_labels && unlisted && strcmp(unlisted, "zero") == 0))
            keep_row(kept, held.local.box.start[0] + i / shape[1], i % shape[1]);
    TRY(describe_rows(from, kept, result));
    bool drops_rows = kept->count < rows.rows;
    TRY(team_any(kept->whole.team, &drops_rows));
    if (!drops_rows) {
        result->x.local.data = rows.data;
        bool is_shared = rows.data == from->x.local.data;
        result->may_be_overwritten = !is_shared || from->may_be_overwritten;
        result->lent = is_shared && from->lent ? &result->x.local : NULL;
        pool_adopt(result->memory, &scratch);
        return TENFOLD_OK;
    }
    TRY(create_dense(result));
    matrix stacked = matrix_over(rows.type, kept->count, shape[2], result->x.local.data);
    for (int64_t k = 0, i = 0; k < held.local.box.extent[0]; k++)
        for (int64_t j = 0; j < kept->lengths[k]; j++, i++)
            matrix_copy(matrix_rows(stacked, i, 1),
                        matrix_rows(rows, k * shape[1] + (kept->has_labels ? kept->indices[i] : j), 1));
    return TENFOLD_OK;
}

static int by_slice_and_row(const void *first, const void *second, void *entries) {
    const entry_list *list = entries;
    int64_t a = *(const int64_t *)first;
    int64_t b = *(const int64_t *)second;
    int n = list->index[0][a] == list->index[0][b];
    return (list->index[n][a] > list->index[n][b]) - (list->index[n][a] < list->index[n][b]);
}

static tenfold_status order_by_rows(pool *owner, entry_list *list, int64_t **order) {
    TRY(POOL_NEW(owner, list->count, order));
    for (int64_t i = 0; i < list->count; i++) (*order)[i] = i;
    qsort_r(*order, (size_t)list->count, sizeof **order, by_slice_and_row, list);
    return TENFOLD_OK;
}

static tenfold_status stack_listed(source *from, kept_rows *kept, const tenfold_options *options, source *result) {
    const unsigned slice_and_row = every_mode(2);
    SCOPED_POOL(scratch);
    entry_store *given = NULL;
    entry_store *stacked = NULL;
    int64_t *order = NULL;
    TRY(copy_entries(&scratch, from->sparse, &given));
    TRY(sparse_send_to_layout(&kept->whole, given));
    entry_list *list = &given->list;
    TRY(order_by_rows(&scratch, list, &order));
    TRY(POOL_NEW(&scratch, list->count, &kept->indices));
    bool keeps_all = !kept->has_labels && !from->unlisted_are_missing;
    for (int64_t k = 0; keeps_all && k < split_count(kept->whole.modes); k++)
        keep_row(kept, split_start(kept->whole.modes) + k, kept->whole.shape[1] - 1);
    for (int64_t i = 0; !keeps_all && i < list->count; i++)
        if (i == 0 || !entries_agree(list, slice_and_row, order[i - 1], order[i]))
            keep_row(kept, list->index[0][order[i]], list->index[1][order[i]]);
    TRY(describe_rows(from, kept, result));
    box whole = box_whole(2, result->x.layout.shape);
    TRY(entry_store_create(&scratch, list->type, &whole, list->count, &stacked));
    int64_t first = split_start(result->x.layout.modes);
    for (int64_t i = 0, k = 0, row = first - 1; i < list->count; i++) {
        while (k < list->index[0][order[i]] - split_start(kept->whole.modes)) first += kept->lengths[k++];
        row += i == 0 || !entries_agree(list, slice_and_row, order[i - 1], order[i]);
        int64_t index[] = {kept->has_labels ? row : first + list->index[1][order[i]], list->index[2][order[i]]};
        entries_append(&stacked->list, index, entries_value(list, order[i]));
    }
    return stacked_take_entries(stacked, options, result);
}

static tenfold_status stack_slices(source *from, const tenfold_options *options, source *result) {
    SCOPED_POOL(scratch);
    const layout *on = &from->x.layout;
    kept_rows kept = {.has_labels = described_labels(source_described(from), 1) != NULL};
    partition cut = {3, .parts = {on->team->all.size, 1, 1}};
    TRY(deal_slices(&scratch, from, NULL, &cut.bounds[0]));
    TRY(layout_of_partition(on->team, on->shape, &cut, &kept.whole));
    TRY(POOL_NEW(&scratch, split_count(kept.whole.modes), &kept.lengths));
    TRY(json_own(result->memory, json_object(), &result->description));
    TRY(description_copy(result->description, from->description));
    for (int i = 0; i < 3; i++)
        json_object_del(result->description, (const char *[]){"modes", "companions", "python"}[i]);
    for (int n = 1; n < 3; n++)
        TRY(json_push_to(result->description, "modes", json_of_members(description_mode(from->description, n))));
    TRY(json_put_in(result->description, "structure", "slices",
                    json_of_members(description_mode(from->description, 0))));
    TRY(from->sparse ? stack_listed(from, &kept, options, result) : stack_dense(from, &kept, result));
    bool is_ragged = result->x.layout.shape[0] < on->shape[0] * on->shape[1]; /* which its reader took for gaps */
    return is_ragged ? TENFOLD_OK : json_copy_warnings(result->description, from->description);
}

tenfold_status stack_tensor(source *from, const tenfold_options *options, source *result) {
    int order = from->x.layout.order;
    if (dtype_is_complex(from->x.local.type))
        return INVALID("%s: is complex, and parafac2 needs real data", from->name);
    if (order != (description_structure(from->description) ? 2 : 3))
        return INVALID("%s: has %d modes; parafac2 takes several matrices, or one tensor of 3 modes", from->name,
                       order);
    TRY(pool_format(result->memory, (char **)&result->name, "%s", from->name));
    result->unlisted_are_missing = from->unlisted_are_missing;
    result->read_seconds = from->read_seconds;
    result->description = from->description;
    return order == 2 ? align_matrix(from, result) : stack_slices(from, options, result);
}
