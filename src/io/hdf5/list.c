/* The datasets of an HDF5, NetCDF-4 or MATLAB v7.3 file, which the root lists. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/encoding.h"
#include "io/hdf5/library.h"
#include "io/mat.h"

typedef struct listing {
    pool *owner;
    archive *file;
    bool is_matlab;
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

static bool file_opens(const char *path, hid_t access) {
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    return file >= 0 && H5Fclose(file) >= 0;
}

/* HDF5 looks beside the file that names a source, and in the working folder. */
static void flag_source(const char *path, const char *source, hid_t properties, array_header *array) {
    char beside[2 * PATH_MAX];
    const char *slash = strrchr(path, '/');
    const char *relative = *source == '/' ? strrchr(source, '/') + 1 : source;
    snprintf(beside, sizeof beside, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, relative);
    const char *places[] = {source, beside, relative};
    bool exists = false;
    for (int i = 0; i < COUNT_OF(places); i++) {
        if (access(places[i], R_OK) != 0) continue;
        if (file_opens(places[i], properties)) return;
        exists = true;
    }
    array_set_flaw(array, "is virtual, and its source %.60s cannot be %s", source,
                   exists ? "opened; if locks fail there, set HDF5_USE_FILE_LOCKING=FALSE" : "read");
}

/* HDF5 reads fill values in place of a source that it cannot open, and some versions lock a source whatever they were
 * told. A '%' marks a series that has no set end, and "." the file itself. */
static tenfold_status flag_missing_source(hid_t dataset, hid_t creation, array_header *array) {
    SCOPED_POOL(scratch);
    char path[PATH_MAX] = "";
    char source[PATH_MAX] = "";
    size_t count = 0;
    hid_t file = -1;
    hid_t inherited = -1;
    if (H5Pget_layout(creation) != H5D_VIRTUAL || getenv("HDF5_VDS_PREFIX")) return TENFOLD_OK;
    TRY(hdf5_own(&scratch, H5Iget_file_id(dataset), &file));
    TRY(hdf5_own(&scratch, H5Fget_access_plist(file), &inherited));
    H5Fget_name(dataset, path, sizeof path);
    H5Pget_virtual_count(creation, &count);
    for (size_t i = 0; i < count; i++) {
        H5Pget_virtual_filename(creation, i, source, sizeof source - 1);
        if (!strchr(source, '%') && strcmp(source, ".") != 0) flag_source(path, source, inherited, array);
    }
    return TENFOLD_OK;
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
    TRY(flag_missing_source(dataset, creation, array));
    if (in_memory < 0)
        array_set_flaw(array, "holds %s, not plain numbers",
                       H5Tget_class(stored) == H5T_STRING ? "text" : "records or references");
    return TENFOLD_OK;
}

/* MATLAB stores text as 16-bit numbers, the shape of an empty array in its place, and objects as handles. */
static tenfold_status describe_matlab_class(listing *list, hid_t dataset, array_header *array) {
    bool is_text = false;
    char *text = NULL;
    int64_t letters = size_product(array->order, array->shape);
    TRY(hdf5_attribute_is(dataset, "MATLAB_class", "char", &is_text));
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
    TRY(archive_add(list->owner, list->file, name, &array));
    array->storage = list->is_matlab ? FORTRAN_ORDER : C_ORDER;
    TRY(describe_dataset(dataset, array));
    if (list->is_matlab) return describe_matlab_class(list, dataset, array);
    return strcmp(name, "meta") == 0 ? hdf5_read_text(list->owner, dataset, (char **)&list->file->meta) : TENFOLD_OK;
}

/* The members of a structure are listed, and those of a Tensor Toolbox tensor, whose values are one of them. */
static tenfold_status list_matlab_group(listing *list, const char *name, hid_t group) {
    array_header *array = NULL;
    bool is_tensor = false;
    bool is_sparse = H5Aexists(group, "MATLAB_sparse") > 0;
    TRY(hdf5_attribute_is(group, "MATLAB_class", "tensor", &is_tensor));
    bool is_object = !is_tensor && H5Aexists(group, "MATLAB_object_decode") > 0;
    if (*name != '#' && !is_sparse && !is_object) return TENFOLD_OK;
    TRY(pool_format(list->owner, (char **)&list->passed_over, "%s/", name));
    if (*name == '#') return TENFOLD_OK; /* "#refs#" has the contents of cells and objects */
    TRY(archive_add(list->owner, list->file, name, &array));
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
    hid_t named = wanted ? H5Dopen2(root, wanted, access) : -1;
    if (named >= 0) {
        TRY(hdf5_own(&scratch, named, &dataset));
        return status_about(wanted, list_dataset(list, wanted, dataset));
    }
    TRY(hdf5_check(H5Lvisit(root, H5_INDEX_NAME, H5_ITER_INC, visit_link, list)));
    return list->status;
}

static tenfold_status open_file(pool *owner, const tenfold_options *options, bool is_matlab, archive *file) {
    listing list = {owner, file, .is_matlab = is_matlab};
    file->read = hdf5_read;
    file->find_pieces = hdf5_find_pieces;
    if (team_is_root(file->team)) TRY(list_file(&list, option_text(options, "dataset")));
    return archive_share_headers(owner, file);
}

tenfold_status hdf5_open(pool *owner, const tenfold_options *options, archive *file) {
    return open_file(owner, options, false, file);
}

tenfold_status mat73_open(pool *owner, const tenfold_options *options, archive *file) {
    return open_file(owner, options, true, file);
}
