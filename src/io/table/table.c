/* Long tables: a header, and then rows of labels and values. */
#include <inttypes.h>
#include <string.h>

#include "description/long_table.h"
#include "dist/collectives.h"
#include "io/listing/listing.h"
#include "io/table/cells.h"
#include "io/table/labels.h"
#include "io/table/matrix.h"

/* The state of a listing. Several columns of values are stacked along a mode 0, ahead of those with `labels`. */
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
    listed_entry last;        /* of the present row */
    int values_left;
} reading;

static int first_labelled_mode(const table_header *header) {
    return header->value_count > 1;
}

static label column_of_mode(const listing *all, int n) {
    const table *state = all->state;
    return mode_title(all->file->description, first_labelled_mode(&state->header) + n);
}

static const char *column_of_values(const listing *all, int variable) {
    const char *name = json_text_at(description_variable(all->file->description, variable), "name");
    return name ? name : "";
}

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

static tenfold_status take_labels(reading *from) {
    const table_header *header = &from->state->header;
    int64_t *index = from->last.index + first_labelled_mode(header);
    for (int n = 0; n < header->order; n++) {
        tenfold_status status =
            labels_number(from->state->labels[n], from->row->cells[header->mode_columns[n]], &index[n]);
        if (status == TENFOLD_INVALID)
            return INVALID_LINE(from->row->line, "in the column %s, %s", column_of_mode(from->all, n).text,
                                status_message());
        TRY(status);
        if (index[n] >= from->known[n]) return INVALID("changed while it was read");
    }
    return TENFOLD_OK;
}

static tenfold_status take_value(const reading *from, int variable, double *value) {
    const table_header *header = &from->state->header;
    const char *cell = header->value_count == 0 ? "0" : from->row->cells[header->value_columns[variable]];
    if (cell_to_value(cell, &from->state->signs, value)) return TENFOLD_OK;
    return INVALID_LINE(from->row->line, "'%.40s' in the column %.40s is neither a finite number nor NA; %s", cell,
                        column_of_values(from->all, variable), "--dataset names the column of the values");
}

/* The first value is parsed while the labels' slots are on their way from memory. */
static tenfold_status take_row(reading *from) {
    const table_header *header = &from->state->header;
    TRY(rows_next(from->rows, &from->row));
    const table_row *row = from->row;
    from->all->has_overrun |= rows_place(from->rows).offset > from->all->share.end;
    TRY(header_check_row(header, row));
    from->last.line = row->count > 0 ? row->line : 0;
    if (row->count == 0) return TENFOLD_OK;
    from->last.index[0] = 0;
    from->values_left = header->value_count - 1;
    for (int n = 0; n < header->order; n++) labels_expect(from->state->labels[n], row->cells[header->mode_columns[n]]);
    TRY(take_value(from, 0, &from->last.value));
    return take_labels(from);
}

static tenfold_status take_entry(void *cursor, listed_entry *entry) {
    reading *from = cursor;
    bool stays_in_row = from->values_left-- > 0;
    TRY(stays_in_row ? take_value(from, (int)++from->last.index[0], &from->last.value) : take_row(from));
    *entry = from->last;
    return TENFOLD_OK;
}

static tenfold_status refuse_repeat(void *cursor, int64_t line, int64_t earlier_line) {
    SCOPED_POOL(scratch);
    const reading *later = cursor;
    const table_header *header = &later->state->header;
    char *labels = "";
    for (int n = 0; n < header->order; n++)
        TRY(pool_format(&scratch, &labels, "%s%s%s %.40s", labels, n ? ", " : "", column_of_mode(later->all, n).text,
                        later->row->cells[header->mode_columns[n]]));
    return INVALID("line %" PRId64 " repeats the combination of line %" PRId64 " (%s); keep one, or add a column that "
                   "tells them apart",
                   line, earlier_line, labels);
}

static tenfold_status check_values(const listing *all) {
    SCOPED_POOL(scratch);
    const table *state = all->state;
    const table_header *header = &state->header;
    double seen[] = {state->signs.point, state->signs.comma, state->signs.sure_comma};
    char *title = "its values";
    TRY(team_total(all->file->team, COUNT_OF(seen), seen));
    if (all->count == 0) return INVALID("has no rows below its header in line %" PRId64, header->line);
    if (header->value_count == 1) TRY(pool_format(&scratch, &title, "the column %.40s", column_of_values(all, 0)));
    return decimal_signs_check((decimal_signs){seen[0] > 0, seen[1] > 0, seen[2] > 0}, header->delimiter, title);
}

static tenfold_status describe_modes(pool *owner, const tenfold_options *options, container *file) {
    SCOPED_POOL(scratch);
    listing *all = file->listing;
    const table *state = all->state;
    array_header *array = file->arrays;
    long_table whole = {file->description, array->order, .entries = (double)all->count, all->unlisted_are_missing};
    for (int column = 0, n = first_labelled_mode(&state->header); n < array->order; column++, n++) {
        label_style style = {.delimiter = state->header.delimiter, option_text(options, "dates")};
        TRY(pool_format(&scratch, (char **)&style.title, "the column %s", column_of_mode(all, column).text));
        whole.label_counts[n] = labels_count(state->labels[column]);
        TRY(POOL_NEW(owner, whole.label_counts[n], &all->numbering[n]));
        whole.places[n] = all->numbering[n];
        TRY(labels_sort(file->team, state->labels[column], style, description_mode(file->description, n),
                        file->description, whole.places[n]));
    }
    TRY(long_table_finish(&whole, file->beside ? &file->beside->model : NULL, options));
    memcpy(array->shape, whole.shape, sizeof array->shape);
    return TENFOLD_OK;
}

static tenfold_status open_long_table(pool *owner, const tenfold_options *options, table *state, container *file) {
    static const listing_format rows = {begin, take_entry, refuse_repeat, forget_share};
    const table_header *header = &state->header;
    array_header *array = NULL;
    TRY(team_share_json(owner, file->team, &file->description));
    TRY(container_add(owner, file, "", &array));
    array->order = first_labelled_mode(header) + header->order;
    for (int n = 0; n < header->order; n++) TRY(labels_create(owner, &state->labels[n]));
    TRY(listing_create(owner, options, &rows, listing_default_unlisted(file, true), file));
    file->listing->state = state;
    file->listing->entries_per_line = max64(1, header->value_count);
    TRY(listing_survey(owner, options, header->body, file->listing));
    TRY(check_values(file->listing));
    return describe_modes(owner, options, file);
}

tenfold_status table_open(pool *owner, const tenfold_options *options, container *file) {
    int places_order = file->beside && file->beside->needs_no_values ? file->beside->model.order : 0;
    table *state = NULL;
    if (file->is_glanced_at) return TENFOLD_OK;
    file->has_columns = true;
    TRY(POOL_NEW(owner, 1, &state));
    if (team_is_root(file->team)) TRY(json_own(owner, json_object(), &file->description));
    if (team_is_root(file->team))
        TRY(header_find(file->path, options, places_order, &state->header, file->description));
    TRY(team_share(file->team, sizeof state->header, &state->header));
    if (state->header.is_matrix) return matrix_table_open(owner, options, &state->header, file);
    return open_long_table(owner, options, state, file);
}
