#include "io/hdf5/virtual.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/netcdf/netcdf.h"

enum { MOST_DEPTH = 8 }; /* of virtual sources, which may form a circle */

/* What a traversal over the sources finds. It ends at the first flaw. */
typedef struct findings {
    array_header *array;
    int depth;
    bool has_packing;
    packing rules;
} findings;

/* One source, as the virtual dataset names it. */
typedef struct mapping {
    char file[PATH_MAX], dataset[PATH_MAX];
    bool is_series; /* with no set end, so it may be empty; its first member stands for it */
    hid_t in_source, in_virtual;
} mapping;

/* In a name, "%b" is the number in a series, and "%%" a percent sign. Returns whether it names a series. */
static bool name_first_member(char *name) {
    bool is_series = false;
    char *end = name;
    for (; *name; name++) {
        bool is_escape = name[0] == '%' && name[1];
        bool is_number = is_escape && name[1] == 'b';
        name += is_escape;
        *end++ = (char)(is_number ? '0' : *name);
        is_series |= is_number;
    }
    *end = '\0';
    return is_series;
}

static tenfold_status read_mapping(pool *owner, hid_t creation, size_t index, mapping *result) {
    TRY(hdf5_check(H5Pget_virtual_filename(creation, index, result->file, sizeof result->file - 1)));
    TRY(hdf5_check(H5Pget_virtual_dsetname(creation, index, result->dataset, sizeof result->dataset - 1)));
    result->is_series = name_first_member(result->file);
    result->is_series |= name_first_member(result->dataset);
    TRY(hdf5_own(owner, H5Pget_virtual_vspace(creation, index), &result->in_virtual));
    return hdf5_own(owner, H5Pget_virtual_srcspace(creation, index), &result->in_source);
}

/* Looks where HDF5 does, in its order. "." is the virtual dataset's own file. The path is NULL if there is none. */
static tenfold_status find_source(pool *owner, hid_t dataset, const char *name, char **path) {
    char home[PATH_MAX] = "";
    char *prefixes = NULL;
    H5Fget_name(dataset, home, sizeof home);
    TRY(pool_format(owner, path, "%s", strcmp(name, ".") == 0 ? home : name));
    if (strcmp(name, ".") == 0 || (*name == '/' && access(name, R_OK) == 0)) return TENFOLD_OK;
    const char *relative = *name == '/' ? strrchr(name, '/') + 1 : name;
    const char *given = getenv("HDF5_VDS_PREFIX");
    char *slash = strrchr(home, '/');
    if (slash) *slash = '\0';
    TRY(pool_format(owner, &prefixes, "%s:${ORIGIN}:.", given ? given : ""));
    for (const char *prefix = NULL; (prefix = strsep(&prefixes, ":"));) {
        size_t origin = strncmp(prefix, "${ORIGIN}", strlen("${ORIGIN}")) == 0 ? strlen("${ORIGIN}") : 0;
        TRY(pool_format(owner, path, "%s%s/%s", origin ? (slash ? home : ".") : "", prefix + origin, relative));
        if (*prefix && access(*path, R_OK) == 0) return TENFOLD_OK;
    }
    *path = NULL;
    return TENFOLD_OK;
}

/* A selection with no set end has a negative count, and follows the source's length. */
static bool holds_its_part(hid_t space, const mapping *source) {
    hsize_t lengths[H5S_MAX_RANK];
    hsize_t first[H5S_MAX_RANK];
    hsize_t last[H5S_MAX_RANK];
    hssize_t needed = H5Sget_select_npoints(source->in_virtual);
    if (needed <= 0) return true;
    if (H5Sget_select_type(source->in_source) == H5S_SEL_ALL) return H5Sget_simple_extent_npoints(space) == needed;
    int order = H5Sget_simple_extent_dims(space, lengths, NULL);
    bool holds = order == H5Sget_simple_extent_ndims(source->in_source) &&
                 H5Sget_select_bounds(source->in_source, first, last) >= 0;
    for (int n = 0; holds && n < order; n++) holds = last[n] < lengths[n];
    return holds;
}

static tenfold_status visit_sources(hid_t dataset, findings *found);

static tenfold_status add_sources_packing(const findings *sources, packing *own) {
    packing merged = sources->rules;
    if (!sources->has_packing) return TENFOLD_OK;
    if (packing_scales(own) && packing_scales(&merged) && (own->scale != merged.scale || own->offset != merged.offset))
        array_set_flaw(sources->array, "is virtual, and has another scale_factor or add_offset than its sources");
    if (!packing_scales(&merged)) {
        merged.scale = own->scale;
        merged.offset = own->offset;
        merged.product_is_single = merged.sum_is_single = false;
    }
    merged.wrap = fmax(merged.wrap, own->wrap);
    for (int m = 0; m < own->mark_count; m++) TRY(packing_add_mark(&merged, own->marks[m]));
    *own = merged;
    return TENFOLD_OK;
}

/* Some versions of HDF5 lock a source whatever they were told, so it is opened with the properties that they use. */
static tenfold_status inspect_source(const char *path, hid_t access, const mapping *source, const findings *found,
                                     packing *rules, bool *is_netcdf) {
    SCOPED_POOL(scratch);
    findings inner = {found->array, .depth = found->depth + 1};
    hid_t space = -1;
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    if (file < 0) {
        array_set_flaw(found->array, "is virtual, and its source %.60s cannot be opened; if locks fail there, set %s",
                       source->file, "HDF5_USE_FILE_LOCKING=FALSE");
        return TENFOLD_OK;
    }
    TRY(hdf5_own(&scratch, file, &file));
    hid_t dataset = H5Dopen2(file, source->dataset, H5P_DEFAULT);
    if (dataset < 0) {
        array_set_flaw(found->array, "is virtual, and its source %.60s has no %.50s", source->file, source->dataset);
        return TENFOLD_OK;
    }
    TRY(hdf5_own(&scratch, dataset, &dataset));
    TRY(visit_sources(dataset, &inner));
    if (*found->array->flaw) return TENFOLD_OK;
    TRY(hdf5_own(&scratch, H5Dget_space(dataset), &space));
    if (!holds_its_part(space, source))
        array_set_flaw(found->array, "is virtual, and %.40s in its source %.50s is not of the shape that it needs",
                       source->dataset, source->file);
    TRY(hdf5_is_netcdf(file, is_netcdf));
    TRY(hdf5_read_packing(file, dataset, found->array->type, rules));
    return add_sources_packing(&inner, rules);
}

static tenfold_status visit_source(hid_t dataset, hid_t access, const mapping *source, findings *found) {
    SCOPED_POOL(scratch);
    packing rules = packing_none();
    bool is_netcdf = false;
    char *path = NULL;
    TRY(find_source(&scratch, dataset, source->file, &path));
    if (!path && !source->is_series)
        array_set_flaw(found->array, "is virtual, and its source %.60s cannot be read", source->file);
    if (!path) return TENFOLD_OK;
    TRY(inspect_source(path, access, source, found, &rules, &is_netcdf));
    if (*found->array->flaw) return TENFOLD_OK;
    if (is_netcdf) TRY(netcdf_replace_packing(path, source->dataset, &rules));
    if (found->has_packing && !packings_equal(&rules, &found->rules))
        array_set_flaw(found->array, "is virtual, and its source %.50s has other fill values or scales than the first",
                       source->file);
    found->has_packing = true;
    found->rules = rules;
    return TENFOLD_OK;
}

static tenfold_status note_unmapped(hid_t dataset, hid_t creation, double mapped, array_header *array) {
    SCOPED_POOL(scratch);
    hid_t space = -1;
    double fill = 0;
    TRY(hdf5_own(&scratch, H5Dget_space(dataset), &space));
    double unmapped = (double)H5Sget_simple_extent_npoints(space) - mapped;
    if (!dtype_is_complex(array->type)) H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &fill);
    if (unmapped > 0 && !isnan(fill))
        array_set_note(array, "%.60s is virtual, and %.15g of its entries have no source and hold its fill value, %g",
                       array->name, unmapped, fill);
    return TENFOLD_OK;
}

static tenfold_status visit_sources(hid_t dataset, findings *found) {
    SCOPED_POOL(opened);
    hid_t creation = -1;
    hid_t file = -1;
    hid_t inherited = -1;
    size_t count = 0;
    double mapped = 0;
    TRY(hdf5_own(&opened, H5Dget_create_plist(dataset), &creation));
    if (H5Pget_layout(creation) != H5D_VIRTUAL) return TENFOLD_OK;
    if (found->depth == MOST_DEPTH) array_set_flaw(found->array, "has virtual sources more than %d deep", MOST_DEPTH);
    TRY(hdf5_own(&opened, H5Iget_file_id(dataset), &file));
    TRY(hdf5_own(&opened, H5Fget_access_plist(file), &inherited));
    TRY(hdf5_check(H5Pget_virtual_count(creation, &count)));
    for (size_t i = 0; i < count && !*found->array->flaw; i++) {
        SCOPED_POOL(scratch);
        mapping source = {0};
        TRY(read_mapping(&scratch, creation, i, &source));
        TRY(visit_source(dataset, inherited, &source, found));
        hssize_t entries = H5Sget_select_npoints(source.in_virtual);
        mapped += entries < 0 ? INFINITY : (double)entries;
    }
    return *found->array->flaw ? TENFOLD_OK : note_unmapped(dataset, creation, mapped, found->array);
}

tenfold_status hdf5_check_sources(hid_t dataset, array_header *array) {
    return *array->flaw ? TENFOLD_OK : visit_sources(dataset, &(findings){.array = array});
}

tenfold_status hdf5_inherit_packing(hid_t dataset, tenfold_dtype type, packing *rules) {
    array_header array = {.type = type};
    findings found = {.array = &array};
    TRY(visit_sources(dataset, &found));
    TRY(add_sources_packing(&found, rules));
    for (int m = 0; dtype_is_single(type) && m < rules->mark_count; m++) rules->marks[m] = (float)rules->marks[m];
    return *array.flaw ? INVALID("%s", array.flaw) : TENFOLD_OK;
}
