/* A tensor as NetCDF-4. The root lays out a contiguous variable, and then all the processes write the values. */
#include <math.h>

#include "base/text.h"
#include "dist/collectives.h"
#include "io/hdf5/library.h"
#include "io/netcdf/library.h"
#include "io/stripes.h"

/* Complex numbers are the compound that netCDF4-python and h5netcdf know. */
static tenfold_status define_type(int file, tenfold_dtype type, nc_type *result) {
    nc_type part = dtype_is_single(type) ? NC_FLOAT : NC_DOUBLE;
    size_t bytes = (size_t)dtype_bytes(type);
    *result = part;
    if (!dtype_is_complex(type)) return TENFOLD_OK;
    TRY(netcdf_check(nc_def_compound(file, bytes, dtype_name(type), result)));
    TRY(netcdf_check(nc_insert_compound(file, *result, "r", 0, part)));
    return netcdf_check(nc_insert_compound(file, *result, "i", bytes / 2, part));
}

/* Writing one entry gives the whole variable its place in the file. */
static tenfold_status define_variable(int file, const array_header *array) {
    int dimensions[MAX_ORDER];
    int number = 0;
    nc_type type = NC_NAT;
    for (int n = 0; n < array->order; n++)
        TRY(netcdf_check(nc_def_dim(file, numbered_text("mode", n).text, (size_t)array->shape[n], &dimensions[n])));
    TRY(define_type(file, array->type, &type));
    TRY(netcdf_check(nc_def_var(file, array->name, type, array->order, dimensions, &number)));
    TRY(netcdf_check(nc_def_var_chunking(file, number, NC_CONTIGUOUS, NULL)));
    TRY(netcdf_check(nc_def_var_fill(file, number, NC_NOFILL, NULL)));
    if (!dtype_is_complex(array->type))
        TRY(netcdf_check(nc_put_att_double(file, number, "_FillValue", type, 1, &(double){NAN})));
    return netcdf_check(nc_put_var1(file, number, (size_t[MAX_ORDER]){0}, (double[2]){0}));
}

/* The alignment keeps an entry from lying in two stripes. It is a setting of the whole process. */
static tenfold_status create_aligned(const char *name, int *file) {
    int threshold = 0;
    int alignment = 0;
    nc_get_alignment(&threshold, &alignment);
    nc_set_alignment(1, (int)dtype_bytes(TENFOLD_COMPLEX128));
    int code = nc_create(name, NC_NETCDF4 | NC_CLOBBER, file);
    nc_set_alignment(threshold, (int)max64(1, alignment));
    return netcdf_check(code);
}

static tenfold_status lay_out_file(const char *path, const array_header *array) {
    SCOPED_POOL(scratch);
    char *name = NULL;
    int file = -1;
    TRY(netcdf_plain_name(&scratch, path, &name));
    TRY(create_aligned(name, &file));
    tenfold_status status = define_variable(file, array);
    int closing = nc_close(file);
    TRY(status);
    return netcdf_check(closing);
}

static tenfold_status prepare_file(const char *path, const archive_contents *contents, int64_t *offset) {
    SCOPED_POOL(scratch);
    const array_header *array = &contents->arrays->header;
    hid_t file = -1;
    hid_t dataset = -1;
    TRY(hdf5_try_the_disk(path, contents));
    if (lay_out_file(path, array) != TENFOLD_OK) return FAILED("writing failed: %s", status_message());
    TRY(hdf5_open_to_read(&scratch, path, &file));
    TRY(hdf5_own(&scratch, H5Dopen2(file, array->name, H5P_DEFAULT), &dataset));
    *offset = (int64_t)H5Dget_offset(dataset);
    return hdf5_check(*offset);
}

tenfold_status netcdf_write(team *crew, const char *path, const archive_contents *contents) {
    held_array array = contents->arrays[0];
    int64_t offset = 0;
    array.header.storage = C_ORDER;
    if (team_is_root(crew)) TRY(prepare_file(path, contents, &offset));
    TRY(team_share(crew, sizeof offset, &offset));
    return stripes_write(crew, path, 1, &array, &offset);
}
