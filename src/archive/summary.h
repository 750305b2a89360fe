/* What an archive holds, for a summary. Both are local. */
#pragma once

#include "io/archive/tally.h"
#include "io/variables/schema.h"

/* Adds "steps", "windows", "bytes", "compression" and "variables". */
MUST_CHECK tenfold_status summarise_archive(const json_t *index, json_t *summary);
/* Gives a variable's row its "promise" and its errors. "error" is over that standard deviation. */
MUST_CHECK tenfold_status summarise_errors(const json_t *index, const char *name, tally found, double deviation,
                                           json_t *row);
