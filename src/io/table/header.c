#include "io/table/header.h"

#include <inttypes.h>
#include <string.h>

#include "io/table/cells.h"
#include "io/table/columns.h"

enum { SAMPLED_ROWS = 100 };

/* A row that could be the header, if the file has that delimiter. */
typedef struct candidate {
    char delimiter;
    int64_t line, width; /* a width of 0 for none */
    bool is_comment, is_matrix;
    bool starts_with_number; /* so it is a matrix's header only if it lacks its corner */
    bool lacks_corner, fits_next_row, has_number_below;
} candidate;

static bool is_value(const char *cell) {
    return cell_to_value(cell, &(decimal_signs){0}, &(double){0});
}

const char *header_number(const char *cell) {
    return cell + (*cell == 'X' && strcmp(cell, "X1") != 0); /* as R calls a first column that has no name */
}

static bool is_header_number(const char *cell) {
    return cell_to_number(header_number(cell), &(decimal_signs){0}, &(double){0});
}

/* A row of a sample's name and its values is no header, and they seldom all rise or fall. */
static bool labels_matrix(const table_row *row) {
    const char *corner = row->cells[0];
    bool is_steady = true;
    double values[3] = {0};
    if (row->width < 3 - is_header_number(corner) || strcmp(corner, "X1") == 0 || row->width > MOST_CELLS ||
        strpbrk(corner, "\t;"))
        return false;
    for (int column = 1; column < row->width; column++) {
        const char *cell =
            *corner && !is_header_number(corner) ? row->cells[column] : header_number(row->cells[column]);
        memmove(values, values + 1, 2 * sizeof *values);
        if (!cell_to_number(cell, &(decimal_signs){0}, &values[2])) return false;
        is_steady &= column < 3 || (values[2] - values[1]) * (values[1] - values[0]) > 0;
    }
    return is_steady || !*corner;
}

/* A long table's header names every column but the first. With a wrong delimiter, a row's last cell holds the right
 * one.
 */
static candidate candidate_of(const table_row *row, char delimiter, const tenfold_options *options) {
    int kept = (int)min64(row->width, MOST_CELLS);
    bool names_columns = option_given(options, "modes") || option_given(options, "dataset");
    candidate found = {delimiter, row->line, row->width, .is_comment = *row->cells[0] == '#'};
    bool is_named = kept >= 2 && !strpbrk(row->cells[kept - 1], "\t;");
    for (int column = 1; column < kept; column++) is_named &= *row->cells[column] || option_given(options, "modes");
    found.is_matrix = !names_columns && labels_matrix(row);
    found.starts_with_number = is_header_number(row->cells[0]);
    if (found.is_matrix) return found;
    return is_named && (names_columns ? columns_are_there(row, options) : !is_value(row->cells[kept - 1]))
               ? found
               : (candidate){0};
}

static bool has_number(const table_row *row) {
    for (int column = 1; column < min64(row->width, MOST_CELLS); column++)
        if (*row->cells[column] && is_value(row->cells[column])) return true;
    return false;
}

/* A title is narrower than the table, or of another width than the row below it. Labels that hold another delimiter
 * look wider than the header above them, but have no numbers. */
static bool is_better(const candidate *next, const candidate *best) {
    if (best->width == 0 || next->fits_next_row != best->fits_next_row) return best->width == 0 || next->fits_next_row;
    if (next->has_number_below != best->has_number_below) return next->has_number_below;
    return next->has_number_below || next->line == best->line ? next->width > best->width : next->line < best->line;
}

static void consider(candidate next, const table_row *below, candidate *best) {
    bool ends_in_value = below->width > 0 && below->width <= MOST_CELLS && is_value(below->cells[below->width - 1]);
    next.lacks_corner = below->width == next.width + 1 && ends_in_value && !next.is_comment &&
                        (!next.is_matrix || next.starts_with_number);
    next.width += next.lacks_corner;
    next.fits_next_row = below->count >= next.width && below->width <= next.width;
    next.has_number_below = has_number(below);
    if (next.is_comment && !(next.fits_next_row && next.has_number_below)) return;
    if (next.is_matrix && next.starts_with_number && !next.lacks_corner) return;
    if (is_better(&next, best)) *best = next;
}

/* A row like the one above it is data, even if it has text in place of a value. */
static tenfold_status try_delimiter(const char *path, char delimiter, const tenfold_options *options, candidate *best) {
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
        above = is_like_above ? (candidate){0} : candidate_of(row, delimiter, options);
        count_above = *row->cells[0] == '#' ? 0 : row->count;
        width_above = row->width;
    }
    return TENFOLD_OK;
}

/* R parts cells by blanks unless it is told otherwise. */
static tenfold_status find_candidate(const char *path, const tenfold_options *options, candidate *best) {
    *best = (candidate){0};
    for (const char *delimiter = "\t;,"; *delimiter; delimiter++) TRY(try_delimiter(path, *delimiter, options, best));
    candidate blanks = {0};
    if (!best->fits_next_row) TRY(try_delimiter(path, ' ', options, &blanks));
    if (blanks.fits_next_row && blanks.has_number_below) *best = blanks;
    return TENFOLD_OK;
}

tenfold_status header_read_again(pool *owner, const char *path, const table_header *header, table_rows **rows,
                                 const table_row **row) {
    TRY(rows_open(owner, path, header->delimiter, rows));
    do TRY(rows_next(*rows, row));
    while ((*row)->count > 0 && !(*row)->fault && (*row)->line < header->line);
    bool is_there = (*row)->line == header->line && (*row)->width + header->lacks_corner == header->width;
    return is_there ? TENFOLD_OK : INVALID("changed while it was read");
}

/* Rows also have a cell too many where a comma is both the delimiter and the decimal sign. But R's names all differ. */
static tenfold_status confirm_row_names(const char *path, table_header *header) {
    SCOPED_POOL(scratch);
    table_rows *rows = NULL;
    const table_row *row = NULL;
    char *names[SAMPLED_ROWS];
    TRY(header_read_again(&scratch, path, header, &rows, &row));
    for (int i = 0; i < SAMPLED_ROWS && header->lacks_corner; i++) {
        TRY(rows_next(rows, &row));
        if (row->fault || row->count == 0) break;
        TRY(pool_format(&scratch, &names[i], "%s", row->cells[0]));
        header->lacks_corner = row->count >= header->width;
        for (int earlier = 0; earlier < i; earlier++) header->lacks_corner &= strcmp(names[earlier], names[i]) != 0;
    }
    header->width -= !header->lacks_corner;
    return TENFOLD_OK;
}

tenfold_status header_find(const char *path, const tenfold_options *options, int places_order, table_header *result,
                           json_t *description) {
    SCOPED_POOL(scratch);
    table_rows *rows[2];
    const table_row *names = NULL;
    const table_row *first = NULL;
    candidate best;
    TRY(find_candidate(path, options, &best));
    bool lacks_column = best.width == 0;
    if (lacks_column) TRY(find_candidate(path, NULL, &best)); /* for the refusal to list its columns */
    if (best.width == 0)
        return INVALID("looks like a table, but no header names its columns: one for each mode, and the last for the "
                       "values. A matrix's header is numbers, after a first cell that is empty or a name. Any other "
                       "wide table must be made long first, and coordinates are parted by blanks");
    *result = (table_header){best.delimiter, best.line, best.width, best.lacks_corner,
                             .is_matrix = best.is_matrix && !lacks_column};
    if (result->lacks_corner && !result->is_matrix) TRY(confirm_row_names(path, result));
    TRY(header_read_again(&scratch, path, result, &rows[0], &names));
    result->body = rows_place(rows[0]);
    if (result->is_matrix) return TENFOLD_OK;
    TRY(header_read_again(&scratch, path, result, &rows[1], &first));
    TRY(rows_next(rows[1], &first));
    return columns_assign(names, first, options, places_order, result, description);
}

tenfold_status header_check_row(const table_header *header, const table_row *row) {
    if (row->fault) return INVALID_LINE(row->line, "%s", row->fault);
    if (row->count == 0 || (row->count >= header->width && row->width <= header->width)) return TENFOLD_OK;
    return INVALID_LINE(row->line, "has %" PRId64 " cell%s, but the header in line %" PRId64 " calls for %" PRId64,
                        row->count, row->count == 1 ? "" : "s", header->line, header->width);
}
