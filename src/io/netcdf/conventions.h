/* A variable's packing, by the rules of NetCDF's own Python reader. docs/formats.md states them. */
#pragma once

#include "io/netcdf/library.h"
#include "io/packing.h"

/* Gives `array` a flaw if the attributes cannot be applied, and a note if one is passed over. */
MUST_CHECK tenfold_status netcdf_read_packing(netcdf_variable of, encoding stored, array_header *array, packing *rules);
/* Refuses a packed variable whose valid range would hide values that are meant. It may read some of them. */
MUST_CHECK tenfold_status netcdf_check_valid_range(netcdf_variable of, const array_header *array);
