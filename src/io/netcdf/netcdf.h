/* What the reader of HDF5 asks of NetCDF's library. In a build without it, absent.c answers. All is local. */
#pragma once

#include "io/format.h"
#include "io/packing.h"

/* Tells why the library cannot read the file. If it can, that is NULL, and the container's state is ready for
 * netcdf_open. On the root. */
MUST_CHECK tenfold_status netcdf_try(pool *owner, container *file, const char **obstacle);
/* Puts the variable's packing in `rules`, if the library can read it. */
MUST_CHECK tenfold_status netcdf_replace_packing(const char *path, const char *name, packing *rules);
