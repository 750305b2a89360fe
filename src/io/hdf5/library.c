#include "io/hdf5/library.h"

#include <string.h>

typedef struct error_printer {
    H5E_auto2_t print;
    void *data;
} error_printer;

static void restore_printer(void *resource) {
    const error_printer *earlier = resource;
    H5Eset_auto2(H5E_DEFAULT, earlier->print, earlier->data);
}

tenfold_status hdf5_silence(pool *owner) {
    error_printer *earlier = NULL;
    TRY(POOL_NEW(owner, 1, &earlier));
    H5Eget_auto2(H5E_DEFAULT, &earlier->print, &earlier->data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return pool_defer(owner, restore_printer, earlier);
}

/* HDF5 numbers the versions of each of its records, and has no code of its own for one that it does not know. */
static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *is_newer) {
    *(bool *)is_newer |= error->desc && (strstr(error->desc, "version number") || error->min_num == H5E_VERSION);
    if (depth == 0 && error->desc) status_set_message("HDF5: %.*s", (int)strcspn(error->desc, "\n"), error->desc);
    return 0;
}

tenfold_status hdf5_check(int64_t result) {
    if (result >= 0) return TENFOLD_OK;
    status_set_message("HDF5 failed, and gave no cause");
    bool is_newer = false;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &is_newer);
    if (!is_newer) return TENFOLD_INVALID;
    return INVALID("was written by a newer HDF5 than this build's %d.%d.%d, or is damaged (%s)", H5_VERS_MAJOR,
                   H5_VERS_MINOR, H5_VERS_RELEASE, status_message());
}

static void close_identifier(void *identifier) {
    H5Idec_ref(*(const hid_t *)identifier);
}

tenfold_status hdf5_own(pool *owner, hid_t made, hid_t *result) {
    hid_t *kept = NULL;
    TRY(hdf5_check(made));
    tenfold_status status = POOL_NEW(owner, 1, &kept);
    if (status != TENFOLD_OK) close_identifier(&made);
    TRY(status);
    *result = *kept = made;
    return pool_defer(owner, close_identifier, kept);
}

tenfold_status hdf5_file_access(pool *owner, hid_t *access) {
    TRY(hdf5_own(owner, H5Pcreate(H5P_FILE_ACCESS), access));
    TRY(hdf5_check(H5Pset_libver_bounds(*access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST))); /* not HDF5 2's default */
    return hdf5_check(H5Pset_file_locking(*access, false, true));
}

tenfold_status hdf5_open_to_read(pool *owner, const char *path, hid_t *file) {
    hid_t access = -1;
    TRY(hdf5_silence(owner));
    TRY(hdf5_file_access(owner, &access));
    return hdf5_own(owner, H5Fopen(path, H5F_ACC_RDONLY, access), file);
}

tenfold_status hdf5_dataset_access(pool *owner, hid_t *access) {
    hid_t linked = -1;
    TRY(hdf5_file_access(owner, &linked));
    TRY(hdf5_own(owner, H5Pcreate(H5P_DATASET_ACCESS), access));
    return hdf5_check(H5Pset_elink_fapl(*access, linked));
}

tenfold_status hdf5_type_of(pool *owner, tenfold_dtype type, const char *const names[2], hid_t *result) {
    hid_t part = dtype_is_single(type) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    size_t bytes = (size_t)dtype_bytes(type);
    *result = part;
    if (!dtype_is_complex(type)) return TENFOLD_OK;
    TRY(hdf5_own(owner, H5Tcreate(H5T_COMPOUND, bytes), result));
    TRY(hdf5_check(H5Tinsert(*result, names[0], 0, part)));
    return hdf5_check(H5Tinsert(*result, names[1], bytes / 2, part));
}

static bool is_number(hid_t type) {
    H5T_class_t class = H5Tget_class(type);
    return class == H5T_INTEGER || class == H5T_FLOAT || class == H5T_ENUM; /* h5py's booleans are an enumeration */
}

static bool is_single(hid_t type) {
    return H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == sizeof(float);
}

#if H5_VERSION_GE(2, 0, 0)
static tenfold_status match_native_complex(pool *owner, hid_t stored, tenfold_dtype *type, hid_t *in_memory) {
    hid_t part = -1;
    TRY(hdf5_own(owner, H5Tget_super(stored), &part));
    *type = dtype_of(true, is_single(part));
    return hdf5_own(owner, H5Tcomplex_create(is_single(part) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE), in_memory);
}
#endif

tenfold_status hdf5_match_type(pool *owner, hid_t stored, tenfold_dtype *type, hid_t *in_memory) {
    static const char *const complex_names[][2] = {{"r", "i"}, {"real", "imag"}, {"re", "im"}, {"Re", "Im"}};
    *type = dtype_of(false, is_single(stored));
    *in_memory = -1;
    if (is_number(stored)) return hdf5_type_of(owner, *type, complex_names[0], in_memory);
#if H5_VERSION_GE(2, 0, 0)
    if (H5Tget_class(stored) == H5T_COMPLEX) return match_native_complex(owner, stored, type, in_memory);
#endif
    if (H5Tget_class(stored) != H5T_COMPOUND || H5Tget_nmembers(stored) != 2) return TENFOLD_OK;
    hid_t parts[2];
    for (unsigned i = 0; i < 2; i++) TRY(hdf5_own(owner, H5Tget_member_type(stored, i), &parts[i]));
    if (!is_number(parts[0]) || !is_number(parts[1])) return TENFOLD_OK;
    *type = dtype_of(true, is_single(parts[0]) && is_single(parts[1]));
    for (int i = 0; i < COUNT_OF(complex_names); i++)
        if (H5Tget_member_index(stored, complex_names[i][0]) >= 0 &&
            H5Tget_member_index(stored, complex_names[i][1]) >= 0)
            return hdf5_type_of(owner, *type, complex_names[i], in_memory);
    return TENFOLD_OK;
}

void hdf5_axes(const array_header *array, const int64_t *by_mode, hsize_t *by_axis) {
    for (int n = 0; n < array->order; n++) by_axis[axis_mode(array->storage, array->order, n)] = (hsize_t)by_mode[n];
}

static tenfold_status read_all(hid_t holder, hid_t type, void *data) {
    if (H5Iget_type(holder) == H5I_ATTR) return hdf5_check(H5Aread(holder, type, data));
    return hdf5_check(H5Dread(holder, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
}

tenfold_status hdf5_read_text(pool *owner, hid_t holder, char **text) {
    SCOPED_POOL(scratch);
    bool is_attribute = H5Iget_type(holder) == H5I_ATTR;
    hid_t type = -1;
    hid_t space = -1;
    char *allocated = NULL;
    *text = NULL;
    TRY(hdf5_own(&scratch, is_attribute ? H5Aget_type(holder) : H5Dget_type(holder), &type));
    TRY(hdf5_own(&scratch, is_attribute ? H5Aget_space(holder) : H5Dget_space(holder), &space));
    if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1) return TENFOLD_OK;
    if (H5Tis_variable_str(type) <= 0) {
        if (H5Tget_size(type) > META_CAPACITY) return TENFOLD_OK;
        TRY(POOL_NEW(owner, (int64_t)H5Tget_size(type) + 1, text));
        return read_all(holder, type, *text);
    }
    TRY(read_all(holder, type, &allocated));
    tenfold_status status = pool_format(owner, text, "%s", allocated ? allocated : "");
    H5free_memory(allocated);
    return status;
}

tenfold_status hdf5_attribute_text(pool *owner, hid_t object, const char *name, char **text) {
    SCOPED_POOL(scratch);
    hid_t attribute = -1;
    *text = NULL;
    if (H5Aexists(object, name) <= 0) return TENFOLD_OK;
    TRY(hdf5_own(&scratch, H5Aopen(object, name, H5P_DEFAULT), &attribute));
    return hdf5_read_text(owner, attribute, text);
}
