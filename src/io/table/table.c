/* Long tables: a header, and then a row of labels and a value for each entry. The root reads one twice, first for the
 * labels and then for the entries. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "io/table/cells.h"
#include "io/table/header.h"
#include "io/table/labels.h"
#include "io/text/entries.h"
#include "io/text/words.h"

/* The state of an archive, on the root. */
typedef struct table {
    table_header header;
    json_t *labels[MAX_ORDER];
} table;

/* A pass over the rows. */
typedef struct reading {
    const archive *file;
    const table *state;
    table_rows *rows;
    const table_row *row;
    decimal_signs signs;
    unsigned char *listed; /* a bit for each entry of the tensor */
} reading;

static tenfold_status begin_reading(pool *owner, const archive *file, reading *from) {
    *from = (reading){file, .state = file->state};
    return header_open_rows(owner, file->path, &from->state->header, &from->rows);
}

static tenfold_status take_row(reading *from, listed_entry *entry) {
    const table_header *header = &from->state->header;
    TRY(rows_next(from->rows, &from->row));
    const table_row *row = from->row;
    if (row->fault) return INVALID_LINE(row->line, "%s", row->fault);
    entry->is_past_end = row->count == 0;
    if (entry->is_past_end) return TENFOLD_OK;
    if (row->count < header->width || row->width > header->width)
        return INVALID_LINE(row->line, "has %" PRId64 " cell%s, but the header in line %" PRId64 " names %" PRId64,
                            row->count, row->count == 1 ? "" : "s", header->line, header->width);
    const char *cell = row->cells[header->value_column];
    if (cell_to_value(cell, &from->signs, &entry->value)) return TENFOLD_OK;
    return INVALID_LINE(row->line, "'%.40s' in the column %.40s is neither a finite number nor NA; %s", cell,
                        header->names[header->value_column], "--dataset names the column of the values");
}

static tenfold_status gather_labels(const archive *file, int64_t *row_count) {
    SCOPED_POOL(scratch);
    reading from;
    listed_entry entry = {0};
    TRY(begin_reading(&scratch, file, &from));
    const table_header *header = &from.state->header;
    for (*row_count = 0;; ++*row_count) {
        TRY(take_row(&from, &entry));
        if (entry.is_past_end) break;
        for (int n = 0; n < header->order; n++) {
            int column = header->mode_columns[n];
            tenfold_status status = labels_add(from.state->labels[n], from.row->cells[column]);
            if (status != TENFOLD_INVALID) TRY(status);
            if (status == TENFOLD_INVALID)
                return INVALID_LINE(from.row->line, "in the column %.40s, %s", header->names[column], status_message());
        }
    }
    if (*row_count == 0) return INVALID("has no rows below its header in line %" PRId64, header->line);
    if (decimal_signs_are_clear(from.signs, header->delimiter)) return TENFOLD_OK;
    return INVALID("the commas in the column %.40s could part thousands or decimals; save it without thousands "
                   "separators, and with decimal points",
                   header->names[header->value_column]);
}

static tenfold_status describe_modes(pool *owner, archive *file, array_header *array) {
    SCOPED_POOL(scratch);
    const table *state = file->state;
    json_t *modes = NULL;
    TRY(json_own(&scratch, json_array(), &modes));
    array->order = state->header.order;
    for (int n = 0; n < array->order; n++) {
        json_t *name = json_of_text(state->header.names[state->header.mode_columns[n]]);
        TRY(json_push(modes, json_pack("{sos[]}", "name", name, "labels")));
        json_t *labels = json_object_get(json_array_get(modes, (size_t)n), "labels");
        TRY(labels_sort(state->labels[n], state->header.delimiter, labels));
        array->shape[n] = (int64_t)json_array_size(labels);
    }
    return json_to_text(owner, modes, (char **)&file->modes);
}

/* A misspelt label, a row of totals and a column of measurements all show as combinations that are not listed. */
static void note_doubt(int64_t row_count, array_header *array) {
    if (row_count >= size_product(array->order, array->shape)) return;
    array_set_note(array,
                   "the labels of every column but %.40s make a %.200s tensor; its %" PRId64
                   " rows do not list every combination, and the rest are missing",
                   array->name, shape_text(array->order, array->shape).text, row_count);
}

static tenfold_status list_table(pool *owner, const char *wanted, archive *file) {
    table *state = NULL;
    array_header *array = NULL;
    int64_t row_count = 0;
    TRY(POOL_NEW(owner, 1, &state));
    file->state = state;
    TRY(header_find(owner, file->path, wanted, &state->header));
    for (int n = 0; n < state->header.order; n++) TRY(json_own(owner, json_object(), &state->labels[n]));
    TRY(gather_labels(file, &row_count));
    TRY(archive_add(owner, file, state->header.names[state->header.value_column], &array));
    TRY(describe_modes(owner, file, array));
    note_doubt(row_count, array);
    return TENFOLD_OK;
}

/* `place` is the entry's number in C order. */
static tenfold_status take_entry(reading *from, listed_entry *entry, int64_t *place) {
    const table_header *header = &from->state->header;
    TRY(take_row(from, entry));
    *place = 0;
    for (int n = 0; !entry->is_past_end && n < header->order; n++) {
        entry->index[n] = labels_index(from->state->labels[n], from->row->cells[header->mode_columns[n]]);
        if (entry->index[n] < 0) return INVALID("changed while it was read");
        *place = *place * from->file->arrays->shape[n] + entry->index[n];
    }
    return TENFOLD_OK;
}

static tenfold_status refuse_repeat(const reading *later, int64_t repeated) {
    SCOPED_POOL(scratch);
    const table_header *header = &later->state->header;
    reading earlier;
    listed_entry entry = {0};
    char *labels = "";
    TRY(begin_reading(&scratch, later->file, &earlier));
    for (int64_t place = -1; place != repeated && !entry.is_past_end;) TRY(take_entry(&earlier, &entry, &place));
    for (int n = 0; n < header->order; n++)
        TRY(pool_format(&scratch, &labels, "%s%s%.40s %.40s", labels, n ? ", " : "",
                        header->names[header->mode_columns[n]], later->row->cells[header->mode_columns[n]]));
    return INVALID("line %" PRId64 " repeats the combination of line %" PRId64 " (%s); keep one, or add a column that "
                   "tells them apart",
                   later->row->line, earlier.row->line, labels);
}

static tenfold_status read_entry(void *source, listed_entry *entry) {
    reading *from = source;
    int64_t place = 0;
    TRY(take_entry(from, entry, &place));
    if (entry->is_past_end) return TENFOLD_OK;
    unsigned char bit = (unsigned char)(1U << place % 8);
    if (from->listed[place / 8] & bit) return refuse_repeat(from, place);
    from->listed[place / 8] |= bit;
    return TENFOLD_OK;
}

static tenfold_status read_table(const archive *file, int index, const block *wanted) {
    SCOPED_POOL(scratch);
    const array_header *array = &file->arrays[index];
    reading from = {0};
    if (team_is_root(file->team)) {
        TRY(begin_reading(&scratch, file, &from));
        TRY(POOL_NEW(&scratch, ceil_div(size_product(array->order, array->shape), 8), &from.listed));
    }
    return entries_read(file, true, read_entry, &from, wanted);
}

tenfold_status table_open(pool *owner, const tenfold_options *options, archive *file) {
    file->read = read_table;
    if (team_is_root(file->team)) TRY(list_table(owner, option_text(options, "dataset"), file));
    return archive_share_headers(owner, file);
}
