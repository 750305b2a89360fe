/* The datasets of an HDF5, NetCDF-4 or MATLAB v7.3 file, which the root lists. */
#include <string.h>

#include "base/encoding.h"
#include "dist/collectives.h"
#include "io/hdf5/virtual.h"
#include "io/mat.h"
#include "io/netcdf/netcdf.h"

typedef struct listing {
    pool *owner;
    container *file;
    bool is_matlab, is_netcdf;
    const char *passed_over; /* the latest group whose members are not listed */
    tenfold_status status;
} listing;

static void flag_missing_filter(hid_t creation, array_header *array) {
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char name[32] = "";
        H5Z_filter_t filter = H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name - 1, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            array_set_flaw(array, "needs the HDF5 filter %d (%s); save it with gzip, or set HDF5_PLUGIN_PATH", filter,
                           name);
    }
}

static tenfold_status describe_dataset(hid_t dataset, array_header *array) {
    SCOPED_POOL(scratch);
    hsize_t lengths[H5S_MAX_RANK];
    hid_t space = -1;
    hid_t stored = -1;
    hid_t in_memory = -1;
    hid_t creation = -1;
    TRY(hdf5_own(&scratch, H5Dget_space(dataset), &space));
    TRY(hdf5_own(&scratch, H5Dget_type(dataset), &stored));
    int order = H5Sget_simple_extent_dims(space, lengths, NULL);
    TRY(hdf5_check(order));
    if (order == 0) lengths[order++] = (hsize_t)H5Sget_simple_extent_npoints(space);
    if (!array_set_order(array, order)) return TENFOLD_OK;
    for (int n = 0; n < order; n++) array->shape[n] = (int64_t)lengths[axis_mode(array->storage, order, n)];
    TRY(hdf5_match_type(&scratch, stored, &array->type, &in_memory));
    TRY(hdf5_own(&scratch, H5Dget_create_plist(dataset), &creation));
    flag_missing_filter(creation, array);
    if (in_memory >= 0) return hdf5_check_sources(dataset, array);
    array->may_hide_tensor = H5Tget_class(stored) != H5T_STRING;
    array_set_flaw(array, "holds %s, not plain numbers", array->may_hide_tensor ? "records or references" : "text");
    return TENFOLD_OK;
}

/* MATLAB stores text as 16-bit numbers, the shape of an empty array in its place, and objects as handles. */
static tenfold_status describe_matlab_class(listing *list, hid_t dataset, array_header *array) {
    SCOPED_POOL(scratch);
    char *class = NULL;
    char *text = NULL;
    int64_t letters = size_product(array->order, array->shape);
    TRY(hdf5_attribute_text(&scratch, dataset, "MATLAB_class", &class));
    bool is_text = class && strcmp(class, "char") == 0;
    if (is_text) array_set_flaw(array, "holds text, not plain numbers");
    if (H5Aexists(dataset, "MATLAB_empty") > 0) array_set_flaw(array, "is empty");
    if (H5Aexists(dataset, "MATLAB_object_decode") > 0) mat_flag_object(array);
    if (!is_text || strcmp(array->name, "meta") != 0 || array->order != 2 || letters > META_CAPACITY) return TENFOLD_OK;
    TRY(POOL_NEW(list->owner, letters + 1, &text));
    TRY(hdf5_check(H5Dread(dataset, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, text)));
    encoding_narrow_text(1, false, letters, text);
    list->file->meta = text;
    return TENFOLD_OK;
}

static tenfold_status list_dataset(listing *list, const char *name, hid_t dataset) {
    array_header *array = NULL;
    TRY(container_add(list->owner, list->file, name, &array));
    array->storage = list->is_matlab ? FORTRAN_ORDER : C_ORDER;
    TRY(describe_dataset(dataset, array));
    if (list->is_matlab) return describe_matlab_class(list, dataset, array);
    return strcmp(name, "meta") == 0 ? hdf5_read_text(list->owner, dataset, (char **)&list->file->meta) : TENFOLD_OK;
}

static tenfold_status list_wrapped_array(listing *list, const char *name, hid_t group) {
    SCOPED_POOL(scratch);
    char *path = NULL;
    hid_t dataset = -1;
    TRY(pool_format(&scratch, &path, "%s/" MAT_WRAPPED_FIELD, name));
    TRY(hdf5_own(&scratch, H5Oopen(group, MAT_WRAPPED_FIELD, H5P_DEFAULT), &dataset));
    if (H5Iget_type(dataset) == H5I_DATASET) return list_dataset(list, path, dataset);
    array_header *array = NULL;
    TRY(container_add(list->owner, list->file, name, &array));
    mat_flag_object(array);
    return TENFOLD_OK;
}

/* The members of a structure are listed, and not those of any other group. */
static tenfold_status list_matlab_group(listing *list, const char *name, hid_t group) {
    SCOPED_POOL(scratch);
    array_header *array = NULL;
    char *class = NULL;
    bool is_sparse = H5Aexists(group, "MATLAB_sparse") > 0;
    TRY(hdf5_attribute_text(&scratch, group, "MATLAB_class", &class));
    bool wraps_array = class && mat_class_wraps_array(class) && H5Lexists(group, MAT_WRAPPED_FIELD, H5P_DEFAULT) > 0;
    bool is_object = wraps_array || H5Aexists(group, "MATLAB_object_decode") > 0;
    if (*name != '#' && !is_sparse && !is_object) return TENFOLD_OK;
    TRY(pool_format(list->owner, (char **)&list->passed_over, "%s/", name));
    if (wraps_array && *name != '#') return list_wrapped_array(list, name, group);
    if (*name == '#') return TENFOLD_OK; /* "#refs#" has the contents of cells and objects */
    TRY(container_add(list->owner, list->file, name, &array));
    (is_sparse ? mat_flag_sparse : mat_flag_object)(array);
    return TENFOLD_OK;
}

static tenfold_status list_object(listing *list, hid_t root, const char *name) {
    SCOPED_POOL(scratch);
    hid_t object = -1;
    if (list->passed_over && strncmp(name, list->passed_over, strlen(list->passed_over)) == 0) return TENFOLD_OK;
    TRY(hdf5_own(&scratch, H5Oopen(root, name, H5P_DEFAULT), &object));
    if (H5Iget_type(object) == H5I_DATASET) return list_dataset(list, name, object);
    return list->is_matlab ? list_matlab_group(list, name, object) : TENFOLD_OK;
}

/* Soft and external links are followed only when --dataset names them, or one array would count as several. */
static herr_t visit_link(hid_t root, const char *name, const H5L_info_t *link, void *state) {
    listing *list = state;
    if (link->type == H5L_TYPE_HARD) list->status = status_about(name, list_object(list, root, name));
    return list->status != TENFOLD_OK;
}

static tenfold_status list_file(listing *list, const char *wanted) {
    SCOPED_POOL(scratch);
    hid_t root = -1;
    hid_t dataset = -1;
    hid_t access = -1;
    TRY(hdf5_open_to_read(&scratch, list->file->path, &root));
    TRY(hdf5_dataset_access(&scratch, &access));
    if (!list->is_matlab) TRY(hdf5_is_netcdf(root, &list->is_netcdf));
    hid_t named = wanted ? H5Dopen2(root, wanted, access) : -1;
    if (named >= 0) {
        TRY(hdf5_own(&scratch, named, &dataset));
        return status_about(wanted, list_dataset(list, wanted, dataset));
    }
    TRY(hdf5_check(H5Lvisit(root, H5_INDEX_NAME, H5_ITER_INC, visit_link, list)));
    return list->status;
}

/* NetCDF's library reads a NetCDF-4 file where it can. Where it cannot, each array of real numbers gets a note. */
static tenfold_status choose_netcdf(pool *owner, container *file, bool *is_chosen) {
    const char *obstacle = NULL;
    for (int i = 0; i < file->count; i++)
        if (dtype_is_complex(file->arrays[i].type) && !*file->arrays[i].flaw) obstacle = "it holds complex numbers";
    if (!obstacle) TRY(netcdf_try(owner, file, &obstacle));
    *is_chosen = !obstacle;
    for (int i = 0; obstacle && i < file->count; i++)
        if (!dtype_is_complex(file->arrays[i].type))
            array_set_note(&file->arrays[i],
                           "this NetCDF-4 file is read as plain HDF5, since %s; so valid_range is not applied, and "
                           "some default fill values and unwritten records may not count as missing",
                           obstacle);
    return TENFOLD_OK;
}

static tenfold_status open_file(pool *owner, const tenfold_options *options, bool is_matlab, container *file) {
    listing list = {owner, file, .is_matlab = is_matlab};
    file->read = hdf5_read;
    file->find_pieces = hdf5_find_pieces;
    if (team_is_root(file->team)) TRY(list_file(&list, option_text(options, "dataset")));
    if (list.is_netcdf) TRY(choose_netcdf(owner, file, &list.is_netcdf));
    TRY(team_any(file->team, &list.is_netcdf));
    return list.is_netcdf ? netcdf_open(owner, options, file) : container_share_headers(owner, file);
}

tenfold_status hdf5_open(pool *owner, const tenfold_options *options, container *file) {
    return open_file(owner, options, false, file);
}

tenfold_status mat73_open(pool *owner, const tenfold_options *options, container *file) {
    return open_file(owner, options, true, file);
}
