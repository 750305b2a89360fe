#include "io/hdf5/packing.h"

#include <math.h>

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

tenfold_status packing_read(hid_t file, hid_t dataset, tenfold_dtype type, packing *result) {
    SCOPED_POOL(scratch);
    hid_t stored = -1;
    bool is_unsigned = false;
    int unused = 0;
    *result = (packing){.scale = 1};
    TRY(hdf5_own(&scratch, H5Dget_type(dataset), &stored));
    TRY(read_numbers(dataset, "_FillValue", 1, result->marks, &result->mark_count));
    if (result->mark_count == 0 && !dtype_is_complex(type)) TRY(read_default_fill(file, dataset, stored, result));
    TRY(read_numbers(dataset, "missing_value", MOST_MARKS - 1, result->marks + result->mark_count,
                     &result->mark_count));
    TRY(read_numbers(dataset, "scale_factor", 1, &result->scale, &unused));
    TRY(read_numbers(dataset, "add_offset", 1, &result->offset, &unused));
    TRY(hdf5_attribute_is(dataset, "_Unsigned", "true", &is_unsigned));
    if (is_unsigned && H5Tget_class(stored) == H5T_INTEGER) result->wrap = ldexp(1, 8 * (int)H5Tget_size(stored));
    for (int i = 0; dtype_is_single(type) && i < result->mark_count; i++) result->marks[i] = (float)result->marks[i];
    if (!dtype_is_complex(type) || !packing_changes_values(result)) return TENFOLD_OK;
    return INVALID("is complex, so it cannot have a fill value, a scale_factor or an add_offset");
}

bool packing_changes_values(const packing *rules) {
    for (int i = 0; i < rules->mark_count; i++)
        if (!isnan(rules->marks[i])) return true;
    return rules->wrap != 0 || rules->scale != 1 || rules->offset != 0;
}

void packing_undo(const packing *rules, int64_t count, double *values) {
    for (int64_t i = 0; i < count; i++) {
        double stored = values[i];
        double number = stored < 0 ? stored + rules->wrap : stored;
        values[i] = rules->scale * number + rules->offset;
        for (int m = 0; m < rules->mark_count; m++)
            if (stored == rules->marks[m] || number == rules->marks[m]) values[i] = NAN;
    }
}
