/* The header of a table: its delimiter, its line, and what each column is. */
#pragma once

#include "base/options.h"
#include "io/table/rows.h"

enum { MOST_VALUE_COLUMNS = 1024 };

/* Plain data. */
typedef struct table_header {
    char delimiter;
    int64_t line, width; /* the latter is that of the rows below it */
    bool lacks_corner;   /* it has no cell above the rows' names, as R's write.table leaves it */
    bool is_matrix;      /* it is numbers, after its first cell. The rest is for a long table */
    int order, value_count;
    int mode_columns[MAX_ORDER], value_columns[MOST_VALUE_COLUMNS];
    text_place body; /* where the rows below it start */
} table_header;

/* Goes by the options "modes" and "dataset". A table that gives only the places in a tensor of `places_order` modes
 * needs no values; otherwise that is 0. `description` receives the names of a long table's modes and variables. */
MUST_CHECK tenfold_status header_find(const char *path, const tenfold_options *options, int places_order,
                                      table_header *result, json_t *description);
/* Opens the rows, and gives the header's own. */
MUST_CHECK tenfold_status header_read_again(pool *owner, const char *path, const table_header *header,
                                            table_rows **rows, const table_row **row);
/* The number that a matrix's header cell stands for. R puts an X in front of it. */
const char *header_number(const char *cell);
/* Refuses a row that cannot be read, or that is of another width. */
MUST_CHECK tenfold_status header_check_row(const table_header *header, const table_row *row);
