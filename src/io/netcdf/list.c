/* The variables of a NetCDF file, which the root lists. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "base/json.h"
#include "io/file.h"
#include "io/netcdf/classic.h"
#include "io/netcdf/library.h"
#include "io/netcdf/netcdf.h"
#include "io/variables/conventions.h"
#include "io/variables/listing.h"

static tenfold_status open_set(pool *owner, const char *path, variable_set **result, int *code) {
    int file = -1;
    TRY(netcdf_open_to_read(owner, path, &file, code));
    if (code && *code != NC_NOERR) return TENFOLD_OK;
    TRY(POOL_NEW(owner, 1, result));
    return netcdf_set_of_file(owner, file, *result);
}

/* The root keeps the file open, since opening takes longer than reading a small variable. */
static tenfold_status list_file(pool *owner, const tenfold_options *options, container *file) {
    if (!file->head->is_hdf5) TRY(classic_check_length(file->path, file->head->file_bytes));
    if (!file->state) TRY(open_set(owner, file->path, (variable_set **)&file->state, NULL));
    return container_list_set(owner, file->state, options, file);
}

tenfold_status netcdf_open(pool *owner, const tenfold_options *options, container *file) {
    file->count = 0; /* of the datasets that HDF5 found */
    file->arrays = NULL;
    file->read = netcdf_read;
    file->find_pieces = netcdf_find_pieces;
    file->describe = container_describe_in_set;
    if (team_is_root(file->team)) TRY(list_file(owner, options, file));
    return container_share_headers(owner, file);
}

tenfold_status netcdf_replace_packing(const char *path, const char *name, packing *rules) {
    SCOPED_POOL(scratch);
    variable_set *set = NULL;
    variable v;
    TRY(open_set(&scratch, path, &set, &(int){0}));
    if (!set || schema_variable(set->schema, name, &v) != TENFOLD_OK || !encoding_is_number(v.stored))
        return TENFOLD_OK;
    return variable_packing(&v, &(array_header){0}, rules);
}

/* Of an HDF5 file that it did not write, the library passes over what it cannot read. */
tenfold_status netcdf_open_set(pool *owner, const char *path, variable_set *result) {
    team *alone = NULL;
    container file;
    variable_set *set = NULL;
    TRY(team_create_private(owner, &alone));
    TRY(container_open(owner, alone, path, NULL, &file));
    if (file.read == netcdf_read) set = file.state;
    if (!set && file.head->is_hdf5) TRY(status_about(path, open_set(owner, path, &set, NULL)));
    if (!set) return INVALID("%s: is not NetCDF or HDF5; tenfold convert makes a .nc file of a tensor", path);
    if (json_text_at(set->schema, "flaw")) return INVALID("%s: %s", path, json_text_at(set->schema, "flaw"));
    for (const array_header *array = file.arrays; array < file.arrays + file.count; array++)
        if (!schema_entry(set->schema, "variables", array->name) &&
            !schema_entry(set->schema, "dimensions", array->name))
            return INVALID("%s: NetCDF's library cannot read its %s", path, array->name);
    *result = *set;
    result->name = path;
    return TENFOLD_OK;
}

/* HDF5 locks the files that it opens, and NetCDF gives no way to turn that off but the environment. */
static tenfold_status check_locking(const char *path) {
    SCOPED_POOL(scratch);
    int descriptor = -1;
    TRY(file_open_to_read(&scratch, path, &descriptor, &(int64_t){0}));
    const char *setting = getenv("HDF5_USE_FILE_LOCKING");
    if ((setting && strcmp(setting, "FALSE") == 0) || flock(descriptor, LOCK_SH | LOCK_NB) == 0) return TENFOLD_OK;
    return INVALID("NetCDF cannot lock it (%s); set HDF5_USE_FILE_LOCKING=FALSE before the program starts",
                   strerror(errno));
}

tenfold_status netcdf_try(pool *owner, container *file, const char **obstacle) {
    int code = NC_NOERR;
    TRY(open_set(owner, file->path, (variable_set **)&file->state, &code));
    *obstacle = code == NC_NOERR ? NULL : "NetCDF's library cannot open it";
    return code == NC_NOERR ? TENFOLD_OK : check_locking(file->path);
}
