#include "io/table/rows.h"

#include <csv.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/file.h"
#include "io/text/words.h"

enum { BUFFER_BYTES = 1 << 16, ROW_BYTES = 1 << 20 };

static const char too_long[] = "is longer than the limit of 1 MiB; is a quote left open?";

struct table_rows {
    struct csv_parser parser;
    int descriptor;
    int64_t file_bytes, offset; /* the latter of what follows the buffer */
    int64_t end;
    char buffer[BUFFER_BYTES + 1];
    int64_t fed, filled;
    char last_fed;
    int64_t line;
    bool row_has_ended, file_has_ended;
    table_row row;
    char *text; /* of the row's cells */
    size_t used;
};

static void take_cell(void *letters, size_t length, void *state) {
    table_rows *rows = state;
    table_row *row = &rows->row;
    const char *cell = letters;
    if (rows->used + length >= ROW_BYTES) row->fault = too_long;
    if (row->fault) return;
    if (length == 1 && *cell == END_OF_TEXT) length = 0;
    if (row->count < MOST_CELLS) {
        char *kept = rows->text + rows->used;
        if (length > 0) memcpy(kept, letters, length);
        kept[length] = '\0';
        rows->used += length + 1;
        bool has_blanks = length > 0 && ((unsigned char)cell[0] <= ' ' || (unsigned char)cell[length - 1] <= ' ');
        row->cells[row->count] = has_blanks ? text_trim(kept) : kept;
        if (has_blanks) length = strlen(row->cells[row->count]);
    }
    row->count++;
    if (length > 0) row->width = row->count;
}

static void end_row(int terminator, void *state) {
    (void)terminator;
    ((table_rows *)state)->row_has_ended = true;
}

static tenfold_status refill(table_rows *rows) {
    rows->fed = 0;
    rows->filled = min64(BUFFER_BYTES, rows->file_bytes - rows->offset);
    TRY(file_read(rows->descriptor, rows->offset, rows->filled, rows->buffer));
    rows->buffer[rows->filled] = '\0';
    if (rows->offset == 0) rows->fed = words_mark_length(rows->buffer, rows->filled);
    rows->offset += rows->filled;
    return TENFOLD_OK;
}

/* No further than a line's end, so that the parser stops after a row, and the lines can be counted. */
static tenfold_status feed_line(table_rows *rows) {
    if (rows->fed == rows->filled) TRY(refill(rows));
    if (rows->fed == rows->filled) {
        csv_fini(&rows->parser, take_cell, end_row, rows);
        rows->file_has_ended = true;
        return TENFOLD_OK;
    }
    const char *start = rows->buffer + rows->fed;
    size_t length = (size_t)min64((int64_t)strcspn(start, "\r\n") + 1, rows->filled - rows->fed);
    char last = start[length - 1];
    if (last == '\r' && start[length] == '\n') last = start[length++];
    rows->line += last == '\r' || (last == '\n' && !(length == 1 && rows->last_fed == '\r'));
    rows->last_fed = last;
    rows->fed += (int64_t)length;
    if (memchr(start, '\0', length)) rows->row.fault = "holds a zero byte, which is not text";
    if (csv_parse(&rows->parser, start, length, take_cell, end_row, rows) != length) return OUT_OF_MEMORY("");
    if (csv_get_buffer_size(&rows->parser) > ROW_BYTES) rows->row.fault = too_long;
    return TENFOLD_OK;
}

text_place rows_place(const table_rows *rows) {
    return (text_place){rows->offset - rows->filled + rows->fed, rows->line};
}

void rows_seek(table_rows *rows, text_place start, int64_t end) {
    rows->offset = start.offset;
    rows->fed = rows->filled = 0;
    rows->line = start.line;
    rows->end = end;
}

tenfold_status rows_next(table_rows *rows, const table_row **row) {
    table_row *next = &rows->row;
    *row = next;
    do {
        next->line = rows->line;
        next->count = next->width = 0;
        rows->used = 0;
        rows->row_has_ended = false;
        rows->file_has_ended |= rows_place(rows).offset >= rows->end;
        while (!rows->row_has_ended && !rows->file_has_ended && !next->fault) TRY(feed_line(rows));
    } while (next->width == 0 && !rows->file_has_ended && !next->fault);
    if (next->width == 0) next->count = 0;
    return TENFOLD_OK;
}

static void free_parser(void *parser) {
    csv_free(parser);
}

tenfold_status rows_open(pool *owner, const char *path, char delimiter, table_rows **result) {
    TRY(POOL_NEW(owner, 1, result));
    table_rows *rows = *result;
    rows->line = 1;
    TRY(pool_allocate(owner, ROW_BYTES, 1, (void *)&rows->text));
    TRY(pool_allocate(owner, MOST_CELLS, sizeof(char *), (void *)&rows->row.cells));
    TRY(file_open_to_read(owner, path, &rows->descriptor, &rows->file_bytes));
    rows->end = rows->file_bytes;
    csv_init(&rows->parser, CSV_REPALL_NL);
    csv_set_delim(&rows->parser, (unsigned char)delimiter);
    return pool_defer(owner, free_parser, &rows->parser);
}
