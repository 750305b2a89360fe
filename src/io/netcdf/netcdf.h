/* What the reader of HDF5 asks of NetCDF's library. In a build without it, absent.c answers. All is local. */
#pragma once

#include "io/format.h"
#include "io/packing.h"

/* Why the library cannot read the file, or NULL if it can. */
MUST_CHECK tenfold_status netcdf_find_obstacle(const char *path, const char **obstacle);
/* Puts the variable's packing in `rules`, if the library can read it. */
MUST_CHECK tenfold_status netcdf_replace_packing(const char *path, const char *name, packing *rules);
