/* In place of the rest of this folder, in a build without NetCDF's library. */
#include "io/netcdf/netcdf.h"

tenfold_status netcdf_try(pool *owner, container *file, const char **obstacle) {
    (void)owner, (void)file;
    *obstacle = "this Tenfold was built without NetCDF";
    return TENFOLD_OK;
}

tenfold_status netcdf_replace_packing(const char *path, const char *name, packing *rules) {
    (void)path, (void)name, (void)rules;
    return TENFOLD_OK;
}

tenfold_status netcdf_open(pool *owner, const tenfold_options *options, container *file) {
    (void)owner, (void)options, (void)file;
    return format_refuse_left_out("a classic NetCDF file", "NetCDF");
}
