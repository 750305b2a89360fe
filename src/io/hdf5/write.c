/* HDF5 and MATLAB v7.3 files. The root lays out contiguous datasets, and then all the processes write the values. */
#include <string.h>

#include "dist/collectives.h"
#include "io/file.h"
#include "io/hdf5/library.h"
#include "io/mat.h"
#include "io/seal.h"
#include "io/stripes.h"

enum { USER_BLOCK_BYTES = 512, LARGEST_ENTRY_BYTES = 16 };

static tenfold_status text_type(pool *owner, const char *text, hid_t *type) {
    TRY(hdf5_own(owner, H5Tcopy(H5T_C_S1), type));
    return hdf5_check(H5Tset_size(*type, strlen(text)));
}

static tenfold_status put_attribute(hid_t dataset, const char *name, hid_t type, const void *value) {
    SCOPED_POOL(scratch);
    hid_t scalar = -1;
    hid_t attribute = -1;
    TRY(hdf5_own(&scratch, H5Screate(H5S_SCALAR), &scalar));
    TRY(hdf5_own(&scratch, H5Acreate2(dataset, name, type, scalar, H5P_DEFAULT, H5P_DEFAULT), &attribute));
    return hdf5_check(H5Awrite(attribute, type, value));
}

static tenfold_status put_matlab_class(hid_t dataset, const char *class) {
    SCOPED_POOL(scratch);
    hid_t type = -1;
    TRY(text_type(&scratch, class, &type));
    return put_attribute(dataset, "MATLAB_class", type, class);
}

/* An order of 0 makes a scalar. */
static tenfold_status create_dataset(pool *owner, hid_t file, const array_header *array, hid_t type, hid_t *dataset) {
    hsize_t lengths[MAX_ORDER];
    hid_t space = -1;
    hid_t creation = -1;
    hdf5_axes(array, array->shape, lengths);
    TRY(hdf5_own(owner, H5Screate_simple(array->order, lengths, NULL), &space));
    TRY(hdf5_own(owner, H5Pcreate(H5P_DATASET_CREATE), &creation));
    TRY(hdf5_check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY)));
    TRY(hdf5_check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER)));
    return hdf5_own(owner, H5Dcreate2(file, array->name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT), dataset);
}

static tenfold_status lay_out_array(hid_t file, const array_header *array, bool for_matlab, int64_t *offset) {
    static const char *const complex_names[][2] = {{"r", "i"}, {"real", "imag"}};
    SCOPED_POOL(scratch);
    hid_t type = -1;
    hid_t dataset = -1;
    TRY(hdf5_type_of(&scratch, array->type, complex_names[for_matlab], &type));
    TRY(create_dataset(&scratch, file, array, array->holds_words ? H5T_NATIVE_UINT32 : type, &dataset));
    const char *class = dtype_is_single(array->type) ? "single" : "double";
    if (for_matlab) TRY(put_matlab_class(dataset, array->holds_words ? "uint32" : class));
    *offset = (int64_t)H5Dget_offset(dataset);
    return hdf5_check(*offset);
}

static tenfold_status put_meta(hid_t file, const char *meta, bool for_matlab) {
    enum { DECODE_AS_TEXT = 2 };
    SCOPED_POOL(scratch);
    array_header row = {"meta", .order = for_matlab ? 2 : 0, .shape = {1, (int64_t)strlen(meta)},
                        .storage = FORTRAN_ORDER};
    hid_t in_memory = H5T_NATIVE_UINT8;
    hid_t dataset = -1;
    if (!for_matlab) TRY(text_type(&scratch, meta, &in_memory));
    TRY(create_dataset(&scratch, file, &row, for_matlab ? H5T_NATIVE_UINT16 : in_memory, &dataset));
    TRY(hdf5_check(H5Dwrite(dataset, in_memory, H5S_ALL, H5S_ALL, H5P_DEFAULT, meta)));
    if (!for_matlab) return TENFOLD_OK;
    TRY(put_matlab_class(dataset, "char"));
    return put_attribute(dataset, "MATLAB_int_decode", H5T_NATIVE_INT32, &(int32_t){DECODE_AS_TEXT});
}

static tenfold_status lay_out_file(const char *path, const container_contents *contents, bool for_matlab,
                                   int64_t *offsets) {
    SCOPED_POOL(scratch);
    hid_t creation = -1;
    hid_t access = -1;
    hid_t file = -1;
    TRY(hdf5_silence(&scratch));
    TRY(hdf5_file_access(&scratch, &access));
    TRY(hdf5_check(H5Pset_alignment(access, 1, LARGEST_ENTRY_BYTES))); /* so that no entry lies in two stripes */
    TRY(hdf5_own(&scratch, H5Pcreate(H5P_FILE_CREATE), &creation));
    if (for_matlab || contents->meta) TRY(hdf5_check(H5Pset_userblock(creation, USER_BLOCK_BYTES)));
    TRY(hdf5_own(&scratch, H5Fcreate(path, H5F_ACC_TRUNC, creation, access), &file));
    if (contents->meta) TRY(put_meta(file, contents->meta, for_matlab));
    for (int i = 0; i < contents->count; i++)
        TRY(lay_out_array(file, &contents->arrays[i].header, for_matlab, &offsets[i]));
    return hdf5_check(H5Fflush(file, H5F_SCOPE_LOCAL));
}

tenfold_status hdf5_try_the_disk(const char *path, const container_contents *contents) {
    enum { FIXED_BYTES = 8192, BYTES_PER_ARRAY = 8192 };
    SCOPED_POOL(scratch);
    int descriptor = -1;
    char *zeros = NULL;
    int64_t records = FIXED_BYTES + (int64_t)BYTES_PER_ARRAY * contents->count;
    int64_t values = 0;
    if (contents->meta) records += 2 * (int64_t)strlen(contents->meta);
    for (const held_array *array = contents->arrays; array < contents->arrays + contents->count; array++)
        values += size_product(array->header.order, array->header.shape) * dtype_bytes(array->header.type);
    TRY(POOL_NEW(&scratch, records, &zeros));
    TRY(file_open_to_write(&scratch, path, &descriptor));
    TRY(file_write(descriptor, values, records, zeros));
    return file_flush(descriptor);
}

static tenfold_status put_matlab_header(const char *path) {
    SCOPED_POOL(scratch);
    char header[MAT_HEADER_BYTES];
    int descriptor = -1;
    mat_format_header(MAT_VERSION_73, header);
    TRY(file_open_to_write(&scratch, path, &descriptor));
    return file_write(descriptor, 0, sizeof header, header);
}

static tenfold_status prepare_file(const char *path, const container_contents *contents, bool for_matlab,
                                   int64_t *offsets) {
    TRY(hdf5_try_the_disk(path, contents));
    if (lay_out_file(path, contents, for_matlab, offsets) != TENFOLD_OK)
        return FAILED("writing failed: %s", status_message());
    return for_matlab ? put_matlab_header(path) : TENFOLD_OK;
}

static tenfold_status write_file(team *crew, const char *path, const container_contents *given, bool for_matlab) {
    SCOPED_POOL(scratch);
    container_contents contents = *given;
    int64_t *offsets = NULL;
    TRY(POOL_NEW(&scratch, contents.count, &contents.arrays));
    TRY(POOL_NEW(&scratch, contents.count, &offsets));
    for (int i = 0; i < contents.count; i++) {
        contents.arrays[i] = for_matlab ? mat_array_of(&given->arrays[i]) : given->arrays[i];
        contents.arrays[i].header.storage = for_matlab ? FORTRAN_ORDER : C_ORDER;
    }
    if (team_is_root(crew)) TRY(prepare_file(path, &contents, for_matlab, offsets));
    TRY(team_share(crew, contents.count * (int64_t)sizeof *offsets, offsets));
    TRY(stripes_write(crew, path, contents.count, contents.arrays, offsets));
    return contents.meta && team_is_root(crew) ? seal_write(path) : TENFOLD_OK;
}

tenfold_status hdf5_write(team *crew, const char *path, const container_contents *contents) {
    return write_file(crew, path, contents, false);
}

tenfold_status mat73_write(team *crew, const char *path, const container_contents *contents) {
    return write_file(crew, path, contents, true);
}
