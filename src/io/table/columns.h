/* Which of a long table's columns are modes, and which are values. */
#pragma once

#include "io/table/header.h"

/* Whether the row has every column that the options "modes" and "dataset" name. */
bool columns_are_there(const table_row *names, const tenfold_options *options);
/* The part of header_find that follows the choice of the row. `first` is the row below it. */
MUST_CHECK tenfold_status columns_assign(const table_row *names, const table_row *first, const tenfold_options *options,
                                         int places_order, table_header *header, json_t *description);
