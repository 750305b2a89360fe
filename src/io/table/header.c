#include "io/table/header.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "io/table/cells.h"
#include "io/text/words.h"

enum { SAMPLED_ROWS = 100 };

/* A row that could be the header, if the file has that delimiter. */
typedef struct candidate {
    char delimiter;
    int64_t line, width; /* a width of 0 for none */
    int value_column;
    bool is_comment;
    bool fits_next_row;
} candidate;

static bool is_value(const char *cell) {
    return cell_to_value(cell, &(decimal_signs){0}, &(double){0});
}

/* pandas and R leave the column of row numbers without a name, and pandas invents one when it reads that back. */
static bool holds_row_numbers(const char *name) {
    return !*name || strncmp(name, "Unnamed: ", strlen("Unnamed: ")) == 0;
}

/* numpy.savetxt puts a # in front of the header. */
static const char *name_in(const table_row *row, int column) {
    const char *cell = row->cells[column];
    return column == 0 && cell[0] == '#' && cell[1] == ' ' ? cell + 2 : cell;
}

/* A header names every column but the first. With a wrong delimiter, a row's last cell holds the right one. */
static candidate candidate_of(const table_row *row, char delimiter, const char *wanted) {
    int kept = (int)min64(row->width, MOST_CELLS);
    candidate found = {delimiter, row->line, row->width, -1, .is_comment = kept > 0 && *row->cells[0] == '#'};
    bool is_named = kept >= 2 && !strpbrk(row->cells[kept - 1], "\t;");
    for (int column = 0; column < kept; column++) {
        is_named &= column == 0 || *row->cells[column];
        if (wanted && strcmp(name_in(row, column), wanted) == 0) found.value_column = column;
    }
    if (is_named && !wanted && !is_value(row->cells[kept - 1])) found.value_column = kept - 1;
    return is_named && found.value_column >= 0 ? found : (candidate){0};
}

/* A title is narrower than the table, or of another width than the row below it. */
static void consider(candidate next, const table_row *below, candidate *best) {
    next.fits_next_row = below->count >= next.width && below->width <= next.width;
    if (next.is_comment && !(next.fits_next_row && is_value(below->cells[next.value_column]))) return;
    if (next.fits_next_row == best->fits_next_row ? next.width > best->width : next.fits_next_row) *best = next;
}

/* A row like the one above it is data, even if it has text in place of a value. */
static tenfold_status try_delimiter(const char *path, char delimiter, const char *wanted, candidate *best) {
    SCOPED_POOL(scratch);
    table_rows *rows = NULL;
    const table_row *row = NULL;
    candidate above = {0};
    int64_t count_above = 0;
    int64_t width_above = 0;
    TRY(rows_open(&scratch, path, delimiter, &rows));
    for (int i = 0; i < SAMPLED_ROWS; i++) {
        TRY(rows_next(rows, &row));
        if (above.width > 0) consider(above, row, best);
        if (row->fault || row->count == 0) break;
        bool is_like_above = row->count == count_above && width_above >= max64(2, row->width - 1);
        above = is_like_above ? (candidate){0} : candidate_of(row, delimiter, wanted);
        count_above = *row->cells[0] == '#' ? 0 : row->count;
        width_above = row->width;
    }
    return TENFOLD_OK;
}

static tenfold_status find_candidate(const char *path, const char *wanted, candidate *best) {
    *best = (candidate){0};
    for (const char *delimiter = "\t;,"; *delimiter; delimiter++) TRY(try_delimiter(path, *delimiter, wanted, best));
    return TENFOLD_OK;
}

static tenfold_status go_to_header(pool *owner, const char *path, const table_header *header, table_rows **rows,
                                   const table_row **row) {
    TRY(rows_open(owner, path, header->delimiter, rows));
    do TRY(rows_next(*rows, row));
    while ((*row)->count > 0 && !(*row)->fault && (*row)->line < header->line);
    return (*row)->line == header->line && (*row)->width == header->width ? TENFOLD_OK
                                                                          : INVALID("changed while it was read");
}

static tenfold_status assign_columns(const table_row *row, table_header *header) {
    for (int column = 0; column < header->width; column++) {
        bool is_mode = column != header->value_column && !holds_row_numbers(name_in(row, column));
        if ((is_mode && header->order == MAX_ORDER) || header->width > MOST_CELLS)
            return INVALID_LINE(row->line,
                                "has %" PRId64 " columns; a long table has one for each of up to %d modes, and one "
                                "for the values",
                                header->width, MAX_ORDER);
        snprintf(header->names[column], sizeof *header->names, "%s", name_in(row, column));
        if (is_mode) header->mode_columns[header->order++] = column;
    }
    return header->order > 0 ? TENFOLD_OK : INVALID_LINE(row->line, "names no column for %s", "a mode");
}

static tenfold_status refuse_unknown_column(const table_header *header, const char *wanted) {
    SCOPED_POOL(scratch);
    char *list = "";
    for (int column = 0; column < header->width; column++)
        TRY(pool_format(&scratch, &list, "%s%s%.60s", list, *list ? ", " : "", header->names[column]));
    return INVALID("has no column '%.60s'; choose with --dataset among: %s", wanted, list);
}

tenfold_status header_find(const char *path, const char *wanted, table_header *result) {
    SCOPED_POOL(scratch);
    table_rows *rows = NULL;
    const table_row *row = NULL;
    candidate best;
    TRY(find_candidate(path, wanted, &best));
    bool lacks_column = wanted && best.width == 0;
    if (lacks_column) TRY(find_candidate(path, NULL, &best));
    if (best.width == 0)
        return INVALID("looks like a table, but no header names its columns: one for each mode, and the last for the "
                       "values. A wide table must be made long first, and coordinates are parted by blanks");
    *result = (table_header){best.delimiter, best.line, best.width, .value_column = best.value_column};
    TRY(go_to_header(&scratch, path, result, &rows, &row));
    TRY(assign_columns(row, result));
    result->body = rows_place(rows);
    return lacks_column ? refuse_unknown_column(result, wanted) : TENFOLD_OK;
}
