/* Which format a file is in, and which an extension asks for. It also knows what the build has left out. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "io/file.h"
#include "io/format.h"
#include "io/mat.h"
#include "io/npy_header.h"
#include "io/text/words.h"

#ifdef HAVE_HDF5
#define WITH_HDF5(present, absent) present
#else
#define WITH_HDF5(present, absent) absent
#endif
#ifdef HAVE_NETCDF
#define WITH_NETCDF(present, absent) present
#else
#define WITH_NETCDF(present, absent) absent
#endif
#ifdef HAVE_CSV
#define WITH_CSV(present, absent) present
#else
#define WITH_CSV(present, absent) absent
#endif

const char *container_formats(void) {
    return "npy, npz, raw, tns" WITH_HDF5(", hdf5, netcdf4, mat7.3", "") ", mat5, mat7" WITH_NETCDF(", netcdf3", "")
        WITH_CSV(", csv", "");
}

static bool has_at(const file_head *head, size_t offset, const char *magic) {
    return memcmp(head->bytes + offset, magic, strlen(magic)) == 0;
}

static bool is_folder_of_archive(const file_head *head) {
    return head->is_archive;
}

static bool is_npy(const file_head *head) {
    return npy_has_magic(head->bytes, head->length);
}

static bool is_npz(const file_head *head) {
    return has_at(head, 0, "PK\3\4") || has_at(head, 0, "PK\5\6");
}

static bool is_hdf5(const file_head *head) {
    return head->is_hdf5;
}

static bool is_classic_netcdf(const file_head *head) {
    return has_at(head, 0, "CDF\1") || has_at(head, 0, "CDF\2") || has_at(head, 0, "CDF\5");
}

static bool is_mat73(const file_head *head) {
    return mat_version(head->bytes) == MAT_VERSION_73;
}

static bool is_mat5(const file_head *head) {
    return mat_version(head->bytes) == MAT_VERSION_5;
}

static bool is_table(const file_head *head) {
    return words_look_like_table(head->bytes, head->length);
}

static bool is_text(const file_head *head) {
    return words_look_like_text(head->bytes, head->length);
}

static const struct {
    bool (*recognises)(const file_head *head);
    format_open *open;
    const char *what, *library;
} readers[] = {
    {.recognises = is_folder_of_archive, .open = archive_open_container},
    {.recognises = is_npy, .open = npy_open},
    {.recognises = is_npz, .open = npz_open},
    {is_mat73, WITH_HDF5(mat73_open, NULL), "a MATLAB v7.3 file", "HDF5"},
    {is_hdf5, WITH_HDF5(hdf5_open, NULL), "an HDF5 or NetCDF-4 file", "HDF5"},
    {.recognises = is_classic_netcdf, .open = netcdf_open},
    {.recognises = is_mat5, .open = mat5_open},
    {is_table, WITH_CSV(table_open, NULL), "a CSV or TSV table", "libcsv"},
    {.recognises = is_text, .open = text_open},
};

/* Files that are one step away from a known format. */
static const struct {
    const char *magic, *advice;
} near_misses[] = {
    {"Octave-1-", "is in Octave's own binary format; save it with save -v7"},
    {"\x0e\x03\x13\x01", "is HDF4; h4toh5 makes HDF5 of it"},
    {"\x1f\x8b\x08", "is compressed by gzip; unpack it first"},
    {"\xff\xfe", "looks like UTF-16 text; save it as UTF-8, or describe raw binary data with --shape"},
    {"\xfe\xff", "looks like UTF-16 text; save it as UTF-8, or describe raw binary data with --shape"},
};

tenfold_status format_refuse_unknown(void) {
    return INVALID("not in a known format (%s); describe raw binary data with --shape, --dtype and --order",
                   container_formats());
}

tenfold_status format_refuse_left_out(const char *what, const char *library) {
    return INVALID("%s needs %s, and this Tenfold was built without it", what, library);
}

tenfold_status format_find_reader(const file_head *head, const tenfold_options *options, format_open **reader) {
    for (int i = 0; i < COUNT_OF(readers); i++) {
        if (!readers[i].recognises(head)) continue;
        /* A table may have any letters, as may raw numbers: 0.005 in float32 holds a semicolon and a line end. */
        if (readers[i].recognises == is_table && option_given(options, "shape") && !is_text(head)) continue;
        *reader = readers[i].open;
        return *reader ? TENFOLD_OK : format_refuse_left_out(readers[i].what, readers[i].library);
    }
    *reader = raw_open;
    if (option_given(options, "shape")) return TENFOLD_OK;
    for (int i = 0; i < COUNT_OF(near_misses); i++)
        if (has_at(head, 0, near_misses[i].magic)) return INVALID("%s", near_misses[i].advice);
    if (mat_is_version_4(head->bytes, head->length)) return INVALID("is a MATLAB version 4 file; save it with -v7");
    return format_refuse_unknown();
}

static tenfold_status write_mat(team *crew, const char *path, const container_contents *contents) {
    if (mat5_can_hold(contents)) return mat5_write(crew, path, contents);
    return WITH_HDF5(mat73_write(crew, path, contents),
                     format_refuse_left_out("a .mat file with an array of 2 GiB", "HDF5"));
}

static const struct {
    const char *extensions;
    format_write *write;
    bool takes_models;
    bool takes_tensors;
    const char *library;
} writers[] = {
    {".npy", npy_write, .takes_tensors = true},
    {".npz", npz_write, .takes_models = true, .takes_tensors = true},
    {".h5 .hdf5", WITH_HDF5(hdf5_write, NULL), .takes_models = true, .takes_tensors = true, .library = "HDF5"},
    {".nc", WITH_NETCDF(netcdf_write, NULL), .takes_tensors = true, .library = "NetCDF"},
    {".mat", write_mat, .takes_models = true, .takes_tensors = true},
    {".raw .bin", raw_write, .takes_tensors = true},
    {".tns", coordinates_write, .takes_tensors = true},
};

bool container_refers_to(const char *path, const char *other) {
    return file_stamp_of(other).inode != 0 && WITH_HDF5(hdf5_refers_to(path, other), (path == NULL));
}

bool container_lists_entries(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".tns") == 0;
}

tenfold_status format_find_writer(const char *extension, bool for_model, format_write **writer) {
    char lower[16] = "";
    for (size_t i = 0; extension && extension[i] && i + 1 < sizeof lower; i++)
        lower[i] = (char)(extension[i] >= 'A' && extension[i] <= 'Z' ? extension[i] - 'A' + 'a' : extension[i]);
    label known = {""};
    for (int i = 0; i < COUNT_OF(writers); i++) {
        if (!(for_model ? writers[i].takes_models : writers[i].takes_tensors)) continue;
        *writer = writers[i].write;
        if (text_has_word(writers[i].extensions, lower))
            return *writer ? TENFOLD_OK : format_refuse_left_out("this extension", writers[i].library);
        size_t used = strlen(known.text);
        if (*writer) snprintf(known.text + used, sizeof known.text - used, " %s", writers[i].extensions);
    }
    return INVALID("the extension chooses the format, and a %s's are:%s%s", for_model ? "model" : "tensor", known.text,
                   for_model ? ", and .csv for a table of its loadings" : "");
}
