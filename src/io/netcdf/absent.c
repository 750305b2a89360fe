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

tenfold_status netcdf_open_set(pool *owner, const char *path, variable_set *result) {
    (void)owner, (void)result;
    return status_about(path, format_refuse_left_out("reading a file for an archive", "NetCDF"));
}

tenfold_status netcdf_create(pool *owner, const char *path, const json_t *schema, netcdf_output **result) {
    (void)owner, (void)path, (void)schema, (void)result;
    return format_refuse_left_out("this extension", "NetCDF");
}

tenfold_status netcdf_put(const netcdf_output *file, const char *name, const items *values) {
    (void)file, (void)name, (void)values;
    return format_refuse_left_out("this extension", "NetCDF");
}

tenfold_status netcdf_finish(netcdf_output *file) {
    (void)file;
    return format_refuse_left_out("this extension", "NetCDF");
}
