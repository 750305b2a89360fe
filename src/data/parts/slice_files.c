/* A file for each slice. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/json.h"
#include "data/parts/stacked.h"
#include "description/pairing.h"
#include "dist/collectives.h"
#include "io/collection/open.h"

typedef struct slice_file {
    pool memory;
    source source;
    const int64_t *places; /* of its columns among the first file's, or NULL if they are in order */
} slice_file;

typedef struct reading {
    team *crew, *alone;
    path_list files;
    const char *const *datasets;
    tenfold_options options;
    slice_file first;
    int64_t start, count; /* of this process's */
    slice_file *own;
} reading;

enum { COLUMNS, IS_DOUBLE, LISTS_ZEROS, LISTS_GAPS, IS_DENSE, LACKS_LABELS, FACT_COUNT };

static tenfold_status read_slice(pool *owner, const reading *all, int64_t number, slice_file *result) {
    SCOPED_POOL(scratch);
    tensor_file *file = NULL;
    TRY(pool_enclose(owner, &result->memory));
    result->source = source_in_memory(&result->memory, NULL);
    tenfold_options own = options_with(&all->options, "dataset",
                                       all->datasets ? all->datasets[number] : option_text(&all->options, "dataset"));
    TRY(tensor_file_open(&scratch, all->alone, (path_list){1, all->files.paths + number}, &own, NULL, &file));
    if (file->array->order != 2 || dtype_is_complex(file->type))
        return INVALID("%s: is %s %s, and each slice must be a real matrix", file->container.path,
                       shape_text(file->array->order, file->array->shape).text, dtype_name(file->type));
    bool is_sparse = file->is_listing || option_is(&all->options, "storage", "sparse");
    return source_of_open_file(&scratch, file, &own, false, is_sparse, &result->source);
}

/* Coordinates with no header cannot tell of empty columns at their end. */
static tenfold_status match_columns(const source *first, slice_file *slice) {
    const source *own = &slice->source;
    int64_t columns = own->x.layout.shape[1];
    pairing labels = {0};
    for (int n = 0; n < 2; n++) {
        const char *name = mode_name(description_mode(own->description, n));
        const char *other = mode_name(description_mode(first->description, 1 - n));
        if (name && other && strcmp(name, other) == 0)
            return INVALID("%s: has %.60s as its %s, unlike %s; transpose it", own->name, name, n ? "columns" : "rows",
                           first->name);
    }
    if (described_labels(source_described(own), 1) && !described_labels(source_described(first), 1))
        return INVALID("%s: has labels for its columns, and the first slice, %s, has none to match them with",
                       own->name, first->name);
    if (described_labels(source_described(own), 1) && described_labels(source_described(first), 1))
        TRY(labels_pair(&slice->memory, description_mode(own->description, 1), description_mode(first->description, 1),
                        first->name, &labels));
    if (*labels.fault.text)
        return INVALID("%s: its %s %s", own->name, mode_title(own->description, 1).text, labels.fault.text);
    slice->places = labels.is_identity ? NULL : labels.places;
    bool are_open =
        json_object_get(own->description, "index_base") && json_object_get(first->description, "index_base");
    if (columns == first->x.layout.shape[1] || are_open) return TENFOLD_OK;
    return INVALID("%s: has %" PRId64 " columns, and %s has %" PRId64 "; the slices may differ only in their rows",
                   own->name, columns, first->name, first->x.layout.shape[1]);
}

/* The rows' labels are kept if all files have them, in the same units. */
static void note_facts(const source *first, const source *own, double *facts) {
    const json_t *attributes[] = {json_object_get(description_mode(first->description, 0), "attributes"),
                                  json_object_get(description_mode(own->description, 0), "attributes")};
    bool are_alike = attributes[0] == attributes[1] || json_equal(attributes[0], attributes[1]);
    double found[FACT_COUNT] = {(double)own->x.layout.shape[1],
                                !dtype_is_single(own->x.local.type),
                                own->sparse && !own->unlisted_are_missing,
                                own->sparse && own->unlisted_are_missing,
                                !own->sparse,
                                !described_labels(source_described(own), 0) || !are_alike};
    for (int i = 0; i < FACT_COUNT; i++) facts[i] = fmax(facts[i], found[i]);
}

static tenfold_status read_own_slices(pool *owner, reading *all, double *facts) {
    double *sizes = NULL;
    int64_t *first = NULL;
    TRY(POOL_NEW(owner, all->files.count, &sizes));
    for (int64_t k = all->crew->all.rank; k < all->files.count; k += all->crew->all.size)
        sizes[k] = 1 + (double)file_stamp_of(all->files.paths[k]).bytes;
    TRY(group_reduce(&all->crew->all, MPI_SUM, all->files.count, sizes));
    TRY(deal_by_work(owner, all->files.count, sizes, all->crew->all.size, &first));
    all->start = first[all->crew->all.rank];
    all->count = first[all->crew->all.rank + 1] - all->start;
    TRY(POOL_NEW(owner, all->count, &all->own));
    TRY(read_slice(owner, all, 0, &all->first));
    for (int64_t k = 0; k < all->count; k++) {
        TRY(read_slice(owner, all, all->start + k, &all->own[k]));
        TRY(match_columns(&all->first.source, &all->own[k]));
        note_facts(&all->first.source, &all->own[k].source, facts);
    }
    return group_reduce(&all->crew->all, MPI_MAX, FACT_COUNT, facts);
}

/* As the texts of each process's list, one after another. */
static tenfold_status gather_labels(const reading *all, json_t *rows) {
    SCOPED_POOL(scratch);
    json_t *own = NULL;
    char *text = NULL;
    int64_t bytes = 0;
    TRY(json_own(&scratch, json_array(), &own));
    for (int64_t k = 0; k < all->count; k++)
        if (json_array_extend(own, described_labels(source_described(&all->own[k].source), 0)) != 0)
            return OUT_OF_MEMORY(" for the labels");
    TRY(json_to_text(&scratch, own, &text));
    TRY(group_gather_lists(&scratch, &all->crew->all, 1, (int64_t)strlen(text) + 1, text, &bytes, (void *)&text));
    for (const char *next = text; next < text + bytes; next += strlen(next) + 1) {
        TRY(json_own(&scratch, json_loads(next, 0, NULL), &own));
        for (size_t i = 0; i < json_array_size(own); i++)
            TRY(json_push_to(rows, "labels", json_incref(json_array_get(own, i))));
    }
    return TENFOLD_OK;
}

static tenfold_status describe_stack(const reading *all, bool has_labels, source *result) {
    const json_t *first = all->first.source.description;
    json_t *slices = json_pack("{ss}", "name", all->datasets ? VARIABLE_MODE_NAME : FILE_MODE_NAME);
    TRY(json_own(result->memory, slices, &slices));
    TRY(json_own(result->memory, json_object(), &result->description));
    for (int i = 0; i < 3; i++) {
        const char *key = (const char *[]){"variables", "gaps", "index_base"}[i];
        if (json_object_get(first, key))
            TRY(json_put(result->description, key, json_incref(json_object_get(first, key))));
    }
    TRY(json_copy_warnings(result->description, first));
    for (int n = 0; n < 2; n++)
        TRY(json_push_to(result->description, "modes", json_of_members(description_mode(first, n))));
    json_object_del(description_mode(result->description, 0), "labels");
    json_object_del(description_mode(result->description, 0), "auxiliary");
    if (has_labels) TRY(gather_labels(all, description_mode(result->description, 0)));
    for (int64_t k = 0; k < all->files.count; k++)
        TRY(json_push_to(slices, "labels", json_of_text(all->datasets ? all->datasets[k] : all->files.paths[k])));
    return json_put_in(result->description, "structure", "slices", json_incref(slices));
}

static void copy_slice(const slice_file *slice, int64_t first_row, const block *to) {
    const source *own = &slice->source;
    block rows = block_part(to, &(box){2, {first_row, 0}, {own->x.layout.shape[0], to->box.extent[1]}});
    rows.box.start[0] = 0;
    if (own->sparse) block_fill(&rows, own->unlisted_are_missing ? NAN : 0);
    if (!own->sparse && !slice->places) block_copy(&rows, &own->x.local);
    for (int64_t i = 0; own->sparse ? i < own->sparse->local.count : slice->places && i < rows.box.extent[1]; i++) {
        block piece = own->sparse ? entries_block(&own->sparse->local, i)
                                  : block_part(&own->x.local, &(box){2, {0, i}, {rows.box.extent[0], 1}});
        if (slice->places) piece.box.start[1] = slice->places[piece.box.start[1]];
        block_copy(&rows, &piece);
    }
}

static tenfold_status copy_dense(const reading *all, source *result) {
    layout on = result->x.layout;
    TRY(tensor_create_checked(result->memory, &on, result->x.local.type, C_ORDER, &result->x));
    for (int64_t k = 0, row = split_start(on.modes); k < all->count; k++) {
        copy_slice(&all->own[k], row, &result->x.local);
        row += all->own[k].source.x.layout.shape[0];
        pool_release(&all->own[k].memory);
    }
    return TENFOLD_OK;
}

static tenfold_status copy_listed(const reading *all, source *result) {
    SCOPED_POOL(scratch);
    box whole = box_whole(2, result->x.layout.shape);
    entry_store *entries = NULL;
    int64_t count = 0;
    for (int64_t k = 0; k < all->count; k++) count += all->own[k].source.sparse->local.count;
    TRY(entry_store_create(&scratch, result->x.local.type, &whole, count, &entries));
    for (int64_t k = 0, row = split_start(result->x.layout.modes); k < all->count; k++) {
        slice_file *slice = &all->own[k];
        const entry_list *list = &slice->source.sparse->local;
        for (int64_t i = 0; i < list->count; i++) {
            int64_t index[] = {row + list->index[0][i],
                               slice->places ? slice->places[list->index[1][i]] : list->index[1][i]};
            entries_append(&entries->list, index, entries_value(list, i));
        }
        row += slice->source.x.layout.shape[0];
        pool_release(&slice->memory);
    }
    return stacked_take_entries(entries, &all->options, result);
}

tenfold_status stack_files(team *crew, part_files given, const tenfold_options *options, source *result) {
    path_list files = given.files;
    reading all = {crew, .files = files, given.datasets, options_with(options, "files", NULL)};
    SCOPED_POOL(scratch);
    double facts[FACT_COUNT] = {0};
    int64_t *lengths = NULL;
    TRY(team_create_private(&scratch, &all.alone));
    TRY(read_own_slices(&scratch, &all, facts));
    TRY(pool_format(result->memory, (char **)&result->name, "%s%s", *files.paths,
                    files.count > 1 && !given.datasets ? " and the other slices" : ""));
    TRY(describe_stack(&all, facts[LACKS_LABELS] == 0, result));
    TRY(POOL_NEW(&scratch, all.count, &lengths));
    for (int64_t k = 0; k < all.count; k++) lengths[k] = all.own[k].source.x.layout.shape[0];
    TRY(stacked_lay_out(crew, all.count, lengths, (int64_t)facts[COLUMNS], dtype_of(false, facts[IS_DOUBLE] == 0),
                        result));
    result->unlisted_are_missing = facts[LISTS_GAPS] > 0;
    return facts[IS_DENSE] > 0 || facts[LISTS_GAPS] == facts[LISTS_ZEROS] ? copy_dense(&all, result)
                                                                          : copy_listed(&all, result);
}
