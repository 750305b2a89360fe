/* The rows of a CSV or TSV file, one at a time. libcsv parses them. */
#pragma once

#include "io/listing/share.h"

/* Further cells are counted and not kept. */
enum { MOST_CELLS = 1 << 15 };

typedef struct table_row {
    int64_t line;  /* where it starts */
    int64_t count; /* of its cells; 0 at the end of the file */
    int64_t width; /* the same without the empty ones at its end */
    const char **cells;
    const char *fault; /* why it could not be read, or NULL */
} table_row;

typedef struct table_rows table_rows;

MUST_CHECK tenfold_status rows_open(pool *owner, const char *path, char delimiter, table_rows **result);
/* Goes to the start of a row, and gives none that starts at or after the offset `end`. */
void rows_seek(table_rows *rows, text_place start, int64_t end);
/* Where the next row starts. */
text_place rows_place(const table_rows *rows);
/* The next row that is not blank. It lasts until the next call. */
MUST_CHECK tenfold_status rows_next(table_rows *rows, const table_row **row);
