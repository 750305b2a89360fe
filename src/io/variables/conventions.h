/* A variable's packing, by the rules of NetCDF's own Python reader. docs/formats.md states them. All is local. */
#pragma once

#include "io/variables/schema.h"

/* The attributes that say how the numbers are stored, parted by spaces. */
extern const char packing_attributes[];

/* For a variable of numbers. Gives `array` a flaw if the attributes cannot be applied, and a note if one is passed
 * over. */
MUST_CHECK tenfold_status variable_packing(const variable *v, array_header *array, packing *rules);
/* Refuses a packed variable whose valid range would hide values that are meant. It may read some of them. */
MUST_CHECK tenfold_status variable_check_valid_range(const variable_set *set, const variable *v);
/* Completes its header as a tensor's, with a flaw if it can be none. */
MUST_CHECK tenfold_status variable_header(const variable *v, array_header *array);
