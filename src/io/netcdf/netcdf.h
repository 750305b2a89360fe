/* What the reader of HDF5 and the archives ask of NetCDF's library. In a build without it, absent.c answers. All is
 * local. */
#pragma once

#include "io/format.h"
#include "io/variables/schema.h"

/* Tells why the library cannot read the file. If it can, that is NULL, and the container's state is ready for
 * netcdf_open. On the root. */
MUST_CHECK tenfold_status netcdf_try(pool *owner, container *file, const char **obstacle);
/* Puts the variable's packing in `rules`, if the library can read it. */
MUST_CHECK tenfold_status netcdf_replace_packing(const char *path, const char *name, packing *rules);

/* A NetCDF or HDF5 file's variables, all of which can be read. It is closed when `owner` is released. */
MUST_CHECK tenfold_status netcdf_open_set(pool *owner, const char *path, variable_set *result);

/* A NetCDF-4 file that is being written. */
typedef struct netcdf_output netcdf_output;

/* Defines all that a schema has, in an empty file. A variable may have the shape of its "chunks". */
MUST_CHECK tenfold_status netcdf_create(pool *owner, const char *path, const json_t *schema, netcdf_output **result);
MUST_CHECK tenfold_status netcdf_put(const netcdf_output *file, const char *name, const items *values);
MUST_CHECK tenfold_status netcdf_finish(netcdf_output *file);
