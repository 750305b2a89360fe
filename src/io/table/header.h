/* The header of a long table: its delimiter, its line, and what each column is. */
#pragma once

#include "base/sizes.h"
#include "io/table/rows.h"

typedef struct table_header {
    char delimiter;
    int64_t line, width;
    int value_column;
    int order;
    int mode_columns[MAX_ORDER];
    char *names[MOST_CELLS]; /* by column */
} table_header;

/* The values are in the column `wanted`, or for NULL in the last. */
MUST_CHECK tenfold_status header_find(pool *owner, const char *path, const char *wanted, table_header *result);
/* The table's rows, from the first below the header. */
MUST_CHECK tenfold_status header_open_rows(pool *owner, const char *path, const table_header *header,
                                           table_rows **rows);
