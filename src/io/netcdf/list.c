/* The variables of a NetCDF file, which the root lists. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "io/file.h"
#include "io/netcdf/classic.h"
#include "io/netcdf/conventions.h"
#include "io/netcdf/netcdf.h"

typedef struct listing {
    pool *owner;
    container *file;
    const char *wanted; /* by --dataset, or NULL */
} listing;

static tenfold_status read_shape(netcdf_variable of, array_header *array) {
    int order = 0;
    int dimensions[MAX_ORDER];
    size_t length = 0;
    TRY(netcdf_check(nc_inq_varndims(of.group, of.number, &order)));
    array->shape[0] = 1;
    if (order == 0 || !array_set_order(array, order)) return TENFOLD_OK;
    TRY(netcdf_check(nc_inq_vardimid(of.group, of.number, dimensions)));
    for (int n = 0; n < order; n++) {
        TRY(netcdf_check(nc_inq_dimlen(of.group, dimensions[n], &length)));
        array->shape[n] = (int64_t)length;
    }
    return TENFOLD_OK;
}

static tenfold_status describe_variable(netcdf_variable of, array_header *array) {
    nc_type type = NC_NAT;
    packing rules;
    TRY(read_shape(of, array));
    TRY(netcdf_check(nc_inq_vartype(of.group, of.number, &type)));
    encoding stored = netcdf_encoding(of.group, type);
    if (!encoding_is_number(stored)) {
        array_set_flaw(array, "holds %s, not plain numbers", stored.kind ? "text" : "records or lists");
        array->may_hide_tensor = !stored.kind;
        return TENFOLD_OK;
    }
    array->type = encoding_dtype(stored);
    return netcdf_read_packing(of, stored, array, &rules);
}

/* --dataset may start its path with a slash. */
static tenfold_status list_variable(const listing *list, const char *prefix, netcdf_variable variable) {
    SCOPED_POOL(scratch);
    char name[NC_MAX_NAME + 1];
    char *path = NULL;
    array_header *array = NULL;
    TRY(netcdf_check(nc_inq_varname(variable.group, variable.number, name)));
    TRY(pool_format(&scratch, &path, "%s/%s", prefix, name));
    TRY(container_add(list->owner, list->file, list->wanted && strcmp(list->wanted, path) == 0 ? path : path + 1,
                      &array));
    return status_about(array->name, describe_variable(variable, array));
}

static tenfold_status list_group(const listing *list, const char *prefix, int group) {
    SCOPED_POOL(scratch);
    int count = 0;
    int *inner = NULL;
    TRY(netcdf_check(nc_inq_nvars(group, &count)));
    for (int number = 0; number < count; number++) TRY(list_variable(list, prefix, (netcdf_variable){group, number}));
    TRY(netcdf_check(nc_inq_grps(group, &count, NULL)));
    TRY(POOL_NEW(&scratch, count, &inner));
    TRY(netcdf_check(nc_inq_grps(group, NULL, inner)));
    for (int i = 0; i < count; i++) {
        char name[NC_MAX_NAME + 1];
        char *path = NULL;
        TRY(netcdf_check(nc_inq_grpname(inner[i], name)));
        TRY(pool_format(&scratch, &path, "%s/%s", prefix, name));
        TRY(list_group(list, path, inner[i]));
    }
    return TENFOLD_OK;
}

static tenfold_status keep_open(pool *owner, container *file, int *code) {
    int *root = NULL;
    TRY(POOL_NEW(owner, 1, &root));
    TRY(netcdf_open_to_read(owner, file->path, root, code));
    if (!code || *code == NC_NOERR) file->state = root;
    return TENFOLD_OK;
}

static tenfold_status list_file(const listing *list) {
    container *file = list->file;
    if (!file->head->is_hdf5) TRY(classic_check_length(file->path, file->head->file_bytes));
    if (!file->state) TRY(keep_open(list->owner, file, NULL));
    return list_group(list, "", netcdf_root_of(file));
}

tenfold_status netcdf_open(pool *owner, const tenfold_options *options, container *file) {
    file->count = 0; /* of the datasets that HDF5 found */
    file->arrays = NULL;
    file->read = netcdf_read;
    file->find_pieces = netcdf_find_pieces;
    file->describe = netcdf_describe;
    if (team_is_root(file->team)) TRY(list_file(&(listing){owner, file, option_text(options, "dataset")}));
    return container_share_headers(owner, file);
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
    TRY(keep_open(owner, file, &code));
    *obstacle = code == NC_NOERR ? NULL : "NetCDF's library cannot open it";
    return code == NC_NOERR ? TENFOLD_OK : check_locking(file->path);
}
