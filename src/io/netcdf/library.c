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

int netcdf_find_group(int file, size_t letters, const char *path, int *group) {
    *group = file;
    for (const char *name = path; name < path + letters; name += strcspn(name, "/") + 1) {
        char own[NC_MAX_NAME + 1];
        snprintf(own, sizeof own, "%.*s", (int)strcspn(name, "/"), name);
        int code = *own ? nc_inq_grp_ncid(*group, own, group) : NC_NOERR;
        if (code != NC_NOERR) return code;
    }
    return NC_NOERR;
}

int netcdf_find_variable(int file, const char *name, netcdf_variable *result) {
    int code = netcdf_find_group(file, (size_t)(last_name_of(name) - name), name, &result->group);
    return code == NC_NOERR ? nc_inq_varid(result->group, last_name_of(name), &result->number) : code;
}
