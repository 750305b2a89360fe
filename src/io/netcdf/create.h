/* Parts of a new NetCDF file, from their JSON. All is local. */
#pragma once

#include "io/netcdf/values.h"

/* Those of an object's "attributes". `types` has the numbers of the types that the file defines, and may be NULL. */
MUST_CHECK tenfold_status netcdf_put_attributes(netcdf_variable of, const json_t *entry, const json_t *types);
MUST_CHECK tenfold_status netcdf_put_items(netcdf_variable of, const items *values);
