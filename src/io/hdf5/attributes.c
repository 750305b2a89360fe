#include "io/hdf5/attributes.h"

#include <math.h>
#include <strings.h>

/* Reads up to `capacity` numbers, and adds their count to `*count`. An attribute that is absent has none. */
static tenfold_status read_numbers(hid_t dataset, const char *name, int capacity, double *values, int *count) {
    SCOPED_POOL(scratch);
    hid_t attribute = -1;
    hid_t space = -1;
    if (H5Aexists(dataset, name) <= 0) return TENFOLD_OK;
    TRY(hdf5_own(&scratch, H5Aopen(dataset, name, H5P_DEFAULT), &attribute));
    TRY(hdf5_own(&scratch, H5Aget_space(attribute), &space));
    hssize_t found = H5Sget_simple_extent_npoints(space);
    if (found > capacity) return INVALID("its attribute %s has more values than the %d allowed", name, capacity);
    if (found > 0 && H5Aread(attribute, H5T_NATIVE_DOUBLE, values) < 0)
        return INVALID("its attribute %s is not a real number", name);
    *count += (int)max64(found, 0);
    return TENFOLD_OK;
}

/* NetCDF fills what was never written with a default that no attribute names. For bytes, that is a valid number too. */
static tenfold_status read_default_fill(hid_t file, hid_t dataset, hid_t stored, packing *result) {
    SCOPED_POOL(scratch);
    hid_t creation = -1;
    H5D_fill_value_t kind = H5D_FILL_VALUE_UNDEFINED;
    bool is_netcdf = H5Aexists(file, "_NCProperties") > 0 || H5Aexists(dataset, "_Netcdf4Coordinates") > 0;
    if (!is_netcdf || H5Tget_size(stored) == 1) return TENFOLD_OK;
    TRY(hdf5_own(&scratch, H5Dget_create_plist(dataset), &creation));
    TRY(hdf5_check(H5Pfill_value_defined(creation, &kind)));
    if (kind != H5D_FILL_VALUE_USER_DEFINED) return TENFOLD_OK;
    return hdf5_check(H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &result->marks[result->mark_count++]));
}

tenfold_status hdf5_read_packing(hid_t file, hid_t dataset, tenfold_dtype type, packing *result) {
    SCOPED_POOL(scratch);
    hid_t stored = -1;
    char *is_unsigned = NULL;
    int unused = 0;
    *result = packing_none();
    TRY(hdf5_own(&scratch, H5Dget_type(dataset), &stored));
    TRY(read_numbers(dataset, "_FillValue", 1, result->marks, &result->mark_count));
    if (result->mark_count == 0 && !dtype_is_complex(type)) TRY(read_default_fill(file, dataset, stored, result));
    TRY(read_numbers(dataset, "missing_value", MOST_MARKS - 1, result->marks + result->mark_count,
                     &result->mark_count));
    TRY(read_numbers(dataset, "scale_factor", 1, &result->scale, &unused));
    TRY(read_numbers(dataset, "add_offset", 1, &result->offset, &unused));
    TRY(hdf5_attribute_text(&scratch, dataset, "_Unsigned", &is_unsigned));
    if (is_unsigned && strcasecmp(is_unsigned, "true") == 0 && H5Tget_class(stored) == H5T_INTEGER)
        result->wrap = ldexp(1, 8 * (int)H5Tget_size(stored));
    packing found = *result;
    result->mark_count = 0;
    for (int i = 0; i < found.mark_count; i++)
        TRY(packing_add_mark(result, dtype_is_single(type) ? (float)found.marks[i] : found.marks[i]));
    return TENFOLD_OK;
}

static herr_t find_dimension(hid_t root, const char *name, const H5L_info_t *link, void *unused) {
    (void)unused;
    return link->type == H5L_TYPE_HARD && H5Aexists_by_name(root, name, "DIMENSION_LIST", H5P_DEFAULT) > 0;
}

/* Before version 4.4.1 the library left no mark of its own. It keeps the order of links, and gives arrays dimensions.
 */
tenfold_status hdf5_is_netcdf(hid_t file, bool *result) {
    SCOPED_POOL(scratch);
    hid_t root = -1;
    hid_t creation = -1;
    unsigned order = 0;
    *result = H5Aexists(file, "_NCProperties") > 0 || H5Aexists(file, "_nc3_strict") > 0;
    if (*result) return TENFOLD_OK;
    TRY(hdf5_own(&scratch, H5Gopen2(file, "/", H5P_DEFAULT), &root));
    TRY(hdf5_own(&scratch, H5Gget_create_plist(root), &creation));
    TRY(hdf5_check(H5Pget_link_creation_order(creation, &order)));
    *result = order != 0 && H5Lvisit(root, H5_INDEX_NAME, H5_ITER_NATIVE, find_dimension, NULL) > 0;
    return TENFOLD_OK;
}
