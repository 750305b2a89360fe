/* The dimensions, coordinates and variables of a new NetCDF file, from a tensor's description. */
#pragma once

#include "io/netcdf/library.h"

/* Defines one contiguous variable for each array, all of one shape, and gives each its place in the file. `modes` are
 * the arrays' own among the description's. A name that NetCDF cannot take is changed, in the array's header too. */
MUST_CHECK tenfold_status netcdf_define(int file, const container_contents *contents, const int *modes);
