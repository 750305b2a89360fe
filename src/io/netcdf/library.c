#include "io/netcdf/library.h"

#include <stdio.h>
#include <string.h>

#include "io/file.h"

tenfold_status netcdf_check(int code) {
    if (code == NC_NOERR) return TENFOLD_OK;
    if (code == NC_ENOMEM) return OUT_OF_MEMORY("");
    return INVALID("%s%s", code > 0 ? "NetCDF: " : "", nc_strerror(code));
}

tenfold_status netcdf_plain_name(pool *owner, const char *path, char **name) {
    int descriptor = -1;
    TRY(file_open_to_read(owner, path, &descriptor, &(int64_t){0}));
    return pool_format(owner, name, "/proc/self/fd/%d", descriptor);
}

static void close_file(void *file) {
    if (*(const int *)file >= 0) nc_close(*(const int *)file);
}

/* Reads are of whole chunks, so the library's cache of 16 MB for each variable would only take memory. */
static int open_with_small_cache(const char *name, int *file) {
    enum { CACHE_BYTES = 1 << 20 };
    size_t bytes = 0;
    size_t slots = 0;
    float preemption = 0;
    nc_get_chunk_cache(&bytes, &slots, &preemption);
    nc_set_chunk_cache(CACHE_BYTES, slots, preemption);
    int code = nc_open(name, NC_NOWRITE, file);
    nc_set_chunk_cache(bytes, slots, preemption);
    return code;
}

tenfold_status netcdf_open_to_read(pool *owner, const char *path, int *file, int *code) {
    char *name = NULL;
    int *kept = NULL;
    TRY(netcdf_plain_name(owner, path, &name));
    TRY(POOL_NEW(owner, 1, &kept));
    int outcome = open_with_small_cache(name, file);
    *kept = outcome == NC_NOERR ? *file : -1;
    TRY(pool_defer(owner, close_file, kept));
    if (code) *code = outcome;
    return code ? TENFOLD_OK : netcdf_check(outcome);
}

int netcdf_find_variable(int file, const char *name, netcdf_variable *result) {
    result->group = file;
    for (const char *slash = NULL; (slash = strchr(name, '/')); name = slash + 1) {
        char group[NC_MAX_NAME + 1];
        snprintf(group, sizeof group, "%.*s", (int)(slash - name), name);
        int code = *group ? nc_inq_grp_ncid(result->group, group, &result->group) : NC_NOERR;
        if (code != NC_NOERR) return code;
    }
    return nc_inq_varid(result->group, name, &result->number);
}

encoding netcdf_encoding(int group, nc_type type) {
    static const encoding by_type[] = {
        [NC_BYTE] = {'i', .bytes = 1},   [NC_UBYTE] = {'u', .bytes = 1},  [NC_SHORT] = {'i', .bytes = 2},
        [NC_USHORT] = {'u', .bytes = 2}, [NC_INT] = {'i', .bytes = 4},    [NC_UINT] = {'u', .bytes = 4},
        [NC_INT64] = {'i', .bytes = 8},  [NC_UINT64] = {'u', .bytes = 8}, [NC_FLOAT] = {'f', .bytes = 4},
        [NC_DOUBLE] = {'f', .bytes = 8}, [NC_CHAR] = {'S', .bytes = 1},   [NC_STRING] = {'S', .bytes = 1}};
    int class = 0;
    nc_type base = NC_NAT;
    if (type > NC_MAX_ATOMIC_TYPE && nc_inq_user_type(group, type, NULL, NULL, &base, NULL, &class) == NC_NOERR)
        type = class == NC_ENUM ? base : NC_NAT;
    return type >= 0 && type < COUNT_OF(by_type) ? by_type[type] : (encoding){0};
}

void netcdf_widen(encoding stored, int64_t count, void *raw, double *values) {
    if (encoding_dtype(stored) == TENFOLD_FLOAT64)
        encoding_decode(stored, count, raw, values);
    else
        for (int64_t i = 0; i < count; i++) values[i] = ((const float *)raw)[i];
}

tenfold_status netcdf_find_whether_record(int group, int dimension, bool *is_record) {
    do {
        SCOPED_POOL(scratch);
        int count = 0;
        int *unlimited = NULL;
        TRY(netcdf_check(nc_inq_unlimdims(group, &count, NULL)));
        TRY(POOL_NEW(&scratch, count, &unlimited));
        TRY(netcdf_check(nc_inq_unlimdims(group, &count, unlimited)));
        for (int i = 0; i < count; i++) *is_record |= unlimited[i] == dimension;
    } while (nc_inq_grp_parent(group, &group) == NC_NOERR);
    return TENFOLD_OK;
}
