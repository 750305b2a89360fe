/* Numbers as spreadsheets, R and pandas write them into cells. */
#pragma once

#include "base/status.h"

/* What the numbers of a column show of its decimal sign. */
typedef struct decimal_signs {
    bool point, comma;
    bool sure_comma; /* one that cannot part thousands, as that of 1,234 could */
} decimal_signs;

/* Whether the cell is a finite number, with a decimal point or comma. */
bool cell_to_number(const char *cell, decimal_signs *seen, double *value);
/* The same, or a word for a missing value, which gives NaN. */
bool cell_to_value(const char *cell, decimal_signs *seen, double *value);
/* Whether the column's commas, if it has any, are decimal signs. */
bool decimal_signs_are_clear(decimal_signs seen, char delimiter);
/* Refuses values whose commas are not, by their `title`. */
MUST_CHECK tenfold_status decimal_signs_check(decimal_signs seen, char delimiter, const char *title);
