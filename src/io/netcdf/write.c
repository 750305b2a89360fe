/* A tensor as NetCDF-4. The root lays out contiguous variables, and then all the processes write the values. */
#include "base/json.h"
#include "description/description.h"
#include "dist/collectives.h"
#include "io/hdf5/library.h"
#include "io/netcdf/define.h"
#include "io/stripes.h"

/* The alignment keeps an entry from lying in two stripes. It is a setting of the whole process. */
static tenfold_status create_aligned(const char *name, int *file) {
    int threshold = 0;
    int alignment = 0;
    nc_get_alignment(&threshold, &alignment);
    nc_set_alignment(1, (int)dtype_bytes(TENFOLD_COMPLEX128));
    int code = nc_create(name, NC_NETCDF4 | NC_CLOBBER, file);
    nc_set_alignment(threshold, (int)max64(1, alignment));
    return netcdf_check(code);
}

static tenfold_status lay_out_file(const char *path, const container_contents *contents, const int *modes) {
    SCOPED_POOL(scratch);
    char *name = NULL;
    int file = -1;
    TRY(netcdf_plain_name(&scratch, path, &name));
    TRY(create_aligned(name, &file));
    tenfold_status status = netcdf_define(file, contents, modes);
    int closing = nc_close(file);
    TRY(status);
    return netcdf_check(closing);
}

/* The coordinates take no more room than their text would as a model's meta. */
static tenfold_status try_the_disk(const char *path, container_contents contents) {
    SCOPED_POOL(scratch);
    if (contents.description) TRY(json_to_text(&scratch, contents.description, (char **)&contents.meta));
    return hdf5_try_the_disk(path, &contents);
}

static tenfold_status prepare_file(const char *path, const container_contents *contents, const int *modes,
                                   int64_t *offsets) {
    SCOPED_POOL(scratch);
    hid_t file = -1;
    TRY(try_the_disk(path, *contents));
    if (lay_out_file(path, contents, modes) != TENFOLD_OK) return FAILED("writing failed: %s", status_message());
    TRY(hdf5_open_to_read(&scratch, path, &file));
    for (int i = 0; i < contents->count; i++) {
        hid_t dataset = -1;
        TRY(hdf5_own(&scratch, H5Dopen2(file, contents->arrays[i].header.name, H5P_DEFAULT), &dataset));
        offsets[i] = (int64_t)H5Dget_offset(dataset);
        TRY(hdf5_check(offsets[i]));
    }
    return TENFOLD_OK;
}

static held_array slice_of_array(const held_array *whole, const slice_index *only) {
    slab all = {.x = {.layout.order = whole->header.order, .local = whole->held}, .place = whole->held.box};
    held_array part = *whole;
    if (!whole->streamed) part.held = slab_without_mode(&all, *only).x.local;
    part.only = only;
    part.header.order--;
    for (int n = only->mode; n < part.header.order; n++) part.header.shape[n] = whole->header.shape[n + 1];
    return part;
}

/* Stacked variables become variables of their own again. */
static tenfold_status split_variables(pool *owner, container_contents *contents, int *modes) {
    held_array whole = contents->arrays[0];
    int order = whole.header.order;
    int mode =
        order > 1 ? described_variable_mode((described){order, whole.header.shape, contents->description}) : NO_MODE;
    slice_index *slices = NULL;
    whole.header.storage = C_ORDER;
    contents->count = mode == NO_MODE ? 1 : (int)whole.header.shape[mode];
    TRY(POOL_NEW(owner, contents->count, &contents->arrays));
    TRY(POOL_NEW(owner, contents->count, &slices));
    for (int n = 0; n < order; n++) modes[n] = n + (mode != NO_MODE && n >= mode);
    for (int i = 0; i < contents->count; i++) {
        slices[i] = (slice_index){mode, i};
        contents->arrays[i] = mode == NO_MODE ? whole : slice_of_array(&whole, &slices[i]);
    }
    return TENFOLD_OK;
}

tenfold_status netcdf_write(team *crew, const char *path, const container_contents *contents) {
    SCOPED_POOL(scratch);
    container_contents variables = *contents;
    int modes[MAX_ORDER] = {0};
    int64_t *offsets = NULL;
    TRY(split_variables(&scratch, &variables, modes));
    TRY(POOL_NEW(&scratch, variables.count, &offsets));
    if (team_is_root(crew)) TRY(prepare_file(path, &variables, modes, offsets));
    TRY(team_share(crew, variables.count * (int64_t)sizeof *offsets, offsets));
    return stripes_write(crew, path, variables.count, variables.arrays, offsets);
}
