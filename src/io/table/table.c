/* Long tables: a header, and then a row of labels and a value for each entry. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "dist/collectives.h"
#include "io/listing/listing.h"
#include "io/table/cells.h"
#include "io/table/header.h"
#include "io/table/labels.h"
#include "tensor/names.h"

/* The state of a listing. */
typedef struct table {
    table_header header;
    label_set *labels[MAX_ORDER];
    decimal_signs signs;
} table;

/* A pass over a share's rows. */
typedef struct reading {
    listing *all;
    table *state;
    table_rows *rows;
    const table_row *row;
    int64_t known[MAX_ORDER]; /* how many labels there may be */
} reading;

static tenfold_status begin(pool *owner, const listing *all, void **cursor) {
    reading *from = NULL;
    TRY(POOL_NEW(owner, 1, &from));
    *from = (reading){all->file->listing, .state = all->state};
    *cursor = from;
    for (int n = 0; n < from->state->header.order; n++)
        from->known[n] = all->is_surveyed ? labels_count(from->state->labels[n]) : INT32_MAX;
    TRY(rows_open(owner, all->file->path, from->state->header.delimiter, &from->rows));
    rows_seek(from->rows, all->share.start, all->share.end);
    return TENFOLD_OK;
}

static void forget_share(void *state) {
    table *own = state;
    for (int n = 0; n < own->header.order; n++) labels_clear(own->labels[n]);
    own->signs = (decimal_signs){0};
}

static tenfold_status take_labels(const reading *from, listed_entry *entry) {
    const table_header *header = &from->state->header;
    for (int n = 0; n < header->order; n++) {
        int column = header->mode_columns[n];
        tenfold_status status = labels_number(from->state->labels[n], from->row->cells[column], &entry->index[n]);
        if (status == TENFOLD_INVALID)
            return INVALID_LINE(entry->line, "in the column %.40s, %s", header->names[column], status_message());
        TRY(status);
        if (entry->index[n] >= from->known[n]) return INVALID("changed while it was read");
    }
    return TENFOLD_OK;
}

static tenfold_status take_row(void *cursor, listed_entry *entry) {
    reading *from = cursor;
    const table_header *header = &from->state->header;
    TRY(rows_next(from->rows, &from->row));
    const table_row *row = from->row;
    from->all->has_overrun |= rows_place(from->rows).offset > from->all->share.end;
    if (row->fault) return INVALID_LINE(row->line, "%s", row->fault);
    if (row->count == 0) return TENFOLD_OK;
    if (row->count < header->width || row->width > header->width)
        return INVALID_LINE(row->line, "has %" PRId64 " cell%s, but the header in line %" PRId64 " names %" PRId64,
                            row->count, row->count == 1 ? "" : "s", header->line, header->width);
    const char *cell = header->value_column < 0 ? "0" : row->cells[header->value_column];
    entry->line = row->line;
    for (int n = 0; n < header->order; n++) labels_expect(from->state->labels[n], row->cells[header->mode_columns[n]]);
    if (cell_to_value(cell, &from->state->signs, &entry->value)) return take_labels(from, entry);
    return INVALID_LINE(row->line, "'%.40s' in the column %.40s is neither a finite number nor NA; %s", cell,
                        header->names[header->value_column], "--dataset names the column of the values");
}

static tenfold_status refuse_repeat(void *cursor, int64_t line, int64_t earlier_line) {
    SCOPED_POOL(scratch);
    const reading *later = cursor;
    const table_header *header = &later->state->header;
    char *labels = "";
    for (int n = 0; n < header->order; n++)
        TRY(pool_format(&scratch, &labels, "%s%s%.40s %.40s", labels, n ? ", " : "",
                        header->names[header->mode_columns[n]], later->row->cells[header->mode_columns[n]]));
    return INVALID("line %" PRId64 " repeats the combination of line %" PRId64 " (%s); keep one, or add a column that "
                   "tells them apart",
                   line, earlier_line, labels);
}

static tenfold_status check_values(const listing *all) {
    const table *state = all->state;
    const table_header *header = &state->header;
    double seen[] = {state->signs.point, state->signs.comma, state->signs.sure_comma};
    TRY(team_total(all->file->team, COUNT_OF(seen), seen));
    if (all->count == 0) return INVALID("has no rows below its header in line %" PRId64, header->line);
    if (decimal_signs_are_clear((decimal_signs){seen[0] > 0, seen[1] > 0, seen[2] > 0}, header->delimiter))
        return TENFOLD_OK;
    return INVALID("the commas in the column %.40s could part thousands or decimals; save it without thousands "
                   "separators, and with decimal points",
                   header->names[header->value_column]);
}

static tenfold_status check_column_order(const model_outline *beside, const char *name, int mode) {
    for (int n = 0; n < beside->order; n++) {
        const char *known = json_text_at(names_mode(beside->names, n), "name");
        const char *here = json_text_at(names_mode(beside->names, mode), "name");
        if (known && strcmp(known, name) == 0 && !(here && strcmp(here, name) == 0))
            return INVALID("its column %.40s is mode %d, but the model has it as mode %d", name, mode, n);
    }
    return TENFOLD_OK;
}

/* A table beside a model takes the model's labels, of which it may have only some. One with as many other labels is
 * taken in their order. */
static tenfold_status take_models_labels(const listing *all, int n, json_t *mode, array_header *array) {
    SCOPED_POOL(scratch);
    const model_outline *beside = all->file->beside;
    const char *name = json_text_at(mode, "name");
    json_t *labels = json_object_get(mode, "labels");
    json_t *known = mode_labels(names_mode(beside->names, n), beside->shape[n]);
    const json_t *stranger = NULL;
    int32_t *places = NULL;
    char *shown = NULL;
    TRY(check_column_order(beside, name, n));
    if (!known) return TENFOLD_OK;
    TRY(POOL_NEW(&scratch, (int64_t)json_array_size(labels), &places));
    TRY(labels_match(labels, known, places, &stranger));
    if (stranger) TRY(json_to_text(&scratch, stranger, &shown));
    if (stranger && json_array_size(labels) != json_array_size(known))
        return INVALID("its column %.40s has the label %.60s, which the model has never seen", name, shown);
    if (stranger)
        array_set_note(
            array, "the model has other labels than the column %.40s, such as %.60s; they are paired in their order",
            name, shown);
    if (stranger) return TENFOLD_OK;
    for (int64_t i = 0; i < labels_count(((const table *)all->state)->labels[n]); i++)
        all->numbering[n][i] = places[all->numbering[n][i]];
    return json_put(mode, "labels", json_incref(known));
}

static tenfold_status describe_modes(pool *owner, archive *file) {
    listing *all = file->listing;
    const table *state = all->state;
    array_header *array = file->arrays;
    TRY(json_own(owner, json_array(), &file->modes));
    for (int n = 0; n < array->order; n++) {
        json_t *name = json_of_text(state->header.names[state->header.mode_columns[n]]);
        TRY(json_push(file->modes, json_pack("{sos[]}", "name", name, "labels")));
        json_t *mode = json_array_get(file->modes, (size_t)n);
        TRY(POOL_NEW(owner, labels_count(state->labels[n]), &all->numbering[n]));
        TRY(labels_sort(file->team, state->labels[n], state->header.delimiter, json_object_get(mode, "labels"),
                        all->numbering[n]));
        if (file->beside && file->beside->order == array->order) TRY(take_models_labels(all, n, mode, array));
        array->shape[n] = (int64_t)json_array_size(json_object_get(mode, "labels"));
    }
    return TENFOLD_OK;
}

/* A misspelt label, a row of totals and a column of measurements all show as combinations that are not listed. */
static void note_doubt(const listing *all, const tenfold_options *options, array_header *array) {
    if (all->count >= size_product(array->order, array->shape) || all->file->beside) return;
    if (option_given(options, "unlisted")) return;
    array_set_note(array,
                   "the labels of every column but %.40s make a %.200s tensor; its %" PRId64
                   " rows do not list every combination, and the rest are missing",
                   array->name, shape_text(array->order, array->shape).text, all->count);
}

static tenfold_status read_header(pool *owner, const char *wanted, table_header *header, archive *file) {
    const model_outline *beside = file->beside;
    array_header *array = NULL;
    if (team_is_root(file->team)) TRY(header_find(file->path, wanted, header));
    TRY(team_share(file->team, sizeof *header, header));
    TRY(archive_add(owner, file, header->names[header->value_column], &array));
    if (beside && beside->needs_no_values && !wanted && header->order + 1 == beside->order) {
        header->mode_columns[header->order++] = header->value_column;
        header->value_column = -1;
    }
    array->order = header->order;
    return TENFOLD_OK;
}

tenfold_status table_open(pool *owner, const tenfold_options *options, archive *file) {
    static const listing_format rows = {begin, take_row, refuse_repeat, forget_share};
    table *state = NULL;
    if (file->is_glanced_at) return TENFOLD_OK;
    TRY(POOL_NEW(owner, 1, &state));
    TRY(read_header(owner, option_text(options, "dataset"), &state->header, file));
    for (int n = 0; n < state->header.order; n++) TRY(labels_create(owner, &state->labels[n]));
    TRY(listing_create(owner, options, &rows, true, file));
    file->listing->state = state;
    TRY(listing_survey(owner, options, state->header.body, file->listing));
    TRY(check_values(file->listing));
    TRY(describe_modes(owner, file));
    note_doubt(file->listing, options, file->arrays);
    return TENFOLD_OK;
}
