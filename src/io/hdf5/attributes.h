/* What the attributes of an HDF5 file say of its values. */
#pragma once

#include "io/hdf5/library.h"
#include "io/packing.h"

/* By the dataset's own attributes. `type` is the one that it is computed in. */
MUST_CHECK tenfold_status hdf5_read_packing(hid_t file, hid_t dataset, tenfold_dtype type, packing *result);
/* Whether NetCDF's library, or another that follows it, wrote the file. */
MUST_CHECK tenfold_status hdf5_is_netcdf(hid_t file, bool *result);
