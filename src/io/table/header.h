/* The header of a long table: its delimiter, its line, and what each column is. */
#pragma once

#include "io/archive.h"
#include "io/table/rows.h"

/* Plain data. */
typedef struct table_header {
    char delimiter;
    int64_t line, width;
    int value_column; /* -1 if the table gives only places */
    int order;
    int mode_columns[MAX_ORDER];
    char names[MOST_CELLS][NAME_CAPACITY + 1]; /* by column */
    text_place body;                           /* where the rows below it start */
} table_header;

/* The values are in the column `wanted`, or for NULL in the last. */
MUST_CHECK tenfold_status header_find(const char *path, const char *wanted, table_header *result);
