#include "io/table/matrix.h"

#include "base/json.h"
#include "dist/collectives.h"
#include "io/relay.h"
#include "io/table/cells.h"
#include "io/table/labels.h"

/* A pass over the rows. */
typedef struct matrix_reading {
    const table_header *header;
    table_rows *rows;
    const table_row *row;
    decimal_signs signs;
} matrix_reading;

static tenfold_status take_value(matrix_reading *from, int64_t column, double *value) {
    const char *cell = from->row->cells[column];
    if (cell_to_value(cell, &from->signs, value)) return TENFOLD_OK;
    return INVALID_LINE(from->row->line, "'%.40s' in cell %d is neither a finite number nor NA", cell, (int)column + 1);
}

static tenfold_status next_row(matrix_reading *from) {
    TRY(rows_next(from->rows, &from->row));
    return header_check_row(from->header, from->row);
}

static tenfold_status add_label(label_set *labels, const char *text, int64_t line) {
    int64_t number = 0;
    int64_t earlier = labels_count(labels);
    tenfold_status status = labels_number(labels, text, &number);
    if (status == TENFOLD_INVALID) return INVALID_LINE(line, "%s", status_message());
    if (status != TENFOLD_OK || number == earlier) return status;
    return INVALID_LINE(line, "repeats the label '%.40s' of a matrix; a long table needs a header of names", text);
}

static tenfold_status describe_mode(const container *file, label_set *labels, label_style style, const char *name) {
    SCOPED_POOL(scratch);
    json_t *sorted = NULL;
    json_t *mode = json_object();
    int32_t *places = NULL;
    const char *dates = style.dates;
    TRY(json_push_to(file->description, "modes", mode));
    if (*name) TRY(json_put(mode, "name", json_of_text(name)));
    if (dates) TRY(json_put(mode, "dates", json_string(dates)));
    style.dates = "none";
    TRY(json_own(&scratch, json_object(), &sorted));
    TRY(POOL_NEW(&scratch, labels_count(labels), &places));
    TRY(labels_sort(file->team->solo, labels, style, sorted, file->description, places));
    for (int64_t i = 0; i < labels_count(labels); i++)
        TRY(json_push_to(mode, "labels",
                         json_incref(json_array_get(json_object_get(sorted, "labels"), (size_t)places[i]))));
    return TENFOLD_OK;
}

static tenfold_status survey_rows(matrix_reading *from, label_set *labels) {
    const table_header *header = from->header;
    for (;;) {
        TRY(next_row(from));
        if (from->row->count == 0) break;
        TRY(add_label(labels, from->row->cells[0], from->row->line));
        for (int64_t column = 1; column < header->width; column++) TRY(take_value(from, column, &(double){0}));
    }
    if (labels_count(labels) == 0) return INVALID_LINE(header->line, "is a header with no rows %s", "below it");
    return decimal_signs_check(from->signs, header->delimiter, "its values");
}

static tenfold_status survey(pool *owner, const tenfold_options *options, const table_header *header, container *file) {
    SCOPED_POOL(scratch);
    matrix_reading from = {.header = header};
    label_style style = {"the first column", header->delimiter, option_text(options, "dates")};
    label_set *labels[2];
    array_header *array = NULL;
    char *corner = NULL;
    for (int n = 0; n < 2; n++) TRY(labels_create(&scratch, &labels[n]));
    TRY(header_read_again(&scratch, file->path, header, &from.rows, &from.row));
    TRY(pool_format(&scratch, &corner, "%s", header->lacks_corner ? "" : from.row->cells[0]));
    for (int64_t column = !header->lacks_corner; column < from.row->width; column++)
        TRY(add_label(labels[1], header_number(from.row->cells[column]), header->line));
    TRY(survey_rows(&from, labels[0]));
    TRY(describe_mode(file, labels[0], style, corner));
    TRY(describe_mode(file, labels[1], (label_style){"the header", header->delimiter, NULL}, ""));
    TRY(container_add(owner, file, "", &array));
    array->order = 2;
    for (int n = 0; n < 2; n++) array->shape[n] = labels_count(labels[n]);
    return TENFOLD_OK;
}

static tenfold_status read_tile(void *source, int64_t first, const block *tile) {
    matrix_reading *from = source;
    int64_t columns = from->header->width - 1;
    for (int64_t i = 0; i < box_size(&tile->box); i++) {
        if ((first + i) % columns == 0) TRY(next_row(from));
        if (from->row->count == 0) return INVALID("changed while it was read");
        TRY(take_value(from, 1 + (first + i) % columns, (double *)tile->data + i));
    }
    return TENFOLD_OK;
}

static tenfold_status read_values(const container *file, int index, const block *wanted) {
    SCOPED_POOL(scratch);
    matrix_reading from = {.header = file->state};
    if (team_is_root(file->team)) TRY(header_read_again(&scratch, file->path, from.header, &from.rows, &from.row));
    return relay_from_root(file->team, &file->arrays[index], read_tile, &from, wanted);
}

tenfold_status matrix_table_open(pool *owner, const tenfold_options *options, const table_header *header,
                                 container *file) {
    file->state = (void *)header;
    file->read = read_values;
    if (team_is_root(file->team)) TRY(survey(owner, options, header, file));
    TRY(team_share_json(owner, file->team, &file->description));
    return container_share_headers(owner, file);
}
