/* Each process reads its own block of a variable, through a read-only handle of its own. */
#include <math.h>
#include <string.h>

#include "dist/collectives.h"
#include "io/hdf5/library.h"
#include "io/netcdf/conventions.h"

/* What the root finds out for all. */
typedef struct reading_plan {
    encoding stored;
    chunking chunks;
    packing rules;
    box written; /* less than the whole, if other variables have more records */
} reading_plan;

typedef struct source {
    netcdf_variable variable;
    const array_header *array;
    const reading_plan *plan;
} source;

static tenfold_status open_variable(pool *owner, const container *file, const char *path, const char *name,
                                    netcdf_variable *result) {
    int root = file->state ? netcdf_root_of(file) : -1;
    if (!file->state) TRY(netcdf_open_to_read(owner, path, &root, NULL));
    TRY(netcdf_check(netcdf_find_variable(root, name, result)));
    /* The first inquiry probes for attributes, and on a thread that reads ahead HDF5 would print each miss. */
    return netcdf_check(nc_inq_vartype(result->group, result->number, &(nc_type){0}));
}

static tenfold_status describe_storage(netcdf_variable of, array_header array, reading_plan *plan) {
    nc_type type = NC_NAT;
    int layout = NC_CONTIGUOUS;
    size_t chunk[MAX_ORDER];
    TRY(netcdf_check(nc_inq_vartype(of.group, of.number, &type)));
    TRY(netcdf_check(nc_inq_var_chunking(of.group, of.number, &layout, chunk)));
    plan->stored = netcdf_encoding(of.group, type);
    plan->chunks.is_chunked = layout == NC_CHUNKED;
    for (int n = 0; n < array.order; n++) plan->chunks.size[n] = layout == NC_CHUNKED ? (int64_t)chunk[n] : 1;
    return netcdf_read_packing(of, plan->stored, &array, &plan->rules);
}

/* Asked for more records than a variable has, NetCDF 4.9.0 misplaces the values unless the record dimension is the
 * first. Only HDF5 tells how many it has. There, a variable with a dimension's name may have another. */
static tenfold_status find_written(const char *path, const char *name, box *written) {
    SCOPED_POOL(scratch);
    const char *last = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    char *renamed = NULL;
    hid_t file = -1;
    hid_t dataset = -1;
    hid_t space = -1;
    hsize_t lengths[H5S_MAX_RANK];
    TRY(pool_format(&scratch, &renamed, "%.*s_nc4_non_coord_%s", (int)(last - name), name, last));
    TRY(hdf5_open_to_read(&scratch, path, &file));
    if (H5Lexists(file, renamed, H5P_DEFAULT) > 0) name = renamed;
    TRY(hdf5_own(&scratch, H5Dopen2(file, name, H5P_DEFAULT), &dataset));
    TRY(hdf5_own(&scratch, H5Dget_space(dataset), &space));
    if (H5Sget_simple_extent_dims(space, lengths, NULL) != written->order) return TENFOLD_OK;
    for (int n = 0; n < written->order; n++) written->extent[n] = min64(written->extent[n], (int64_t)lengths[n]);
    return TENFOLD_OK;
}

/* Along a first dimension the library itself gives the fill value, which as a rule marks a gap. */
static tenfold_status make_plan(const container *file, const array_header *array, reading_plan *plan) {
    int dimensions[MAX_ORDER];
    netcdf_variable of;
    plan->written = box_whole(array->order, array->shape);
    TRY(netcdf_check(netcdf_find_variable(netcdf_root_of(file), array->name, &of)));
    TRY(describe_storage(of, *array, plan));
    if (!plan->chunks.is_chunked) return TENFOLD_OK;
    bool needs_lengths = plan->stored.bytes == 1 || plan->rules.wrap != 0;
    TRY(netcdf_check(nc_inq_vardimid(of.group, of.number, dimensions)));
    for (int n = 1; n < array->order; n++) TRY(netcdf_find_whether_record(of.group, dimensions[n], &needs_lengths));
    return needs_lengths ? find_written(file->path, array->name, &plan->written) : TENFOLD_OK;
}

static tenfold_status share_plan(const container *file, const array_header *array, reading_plan *plan) {
    if (team_is_root(file->team)) TRY(make_plan(file, array, plan));
    return team_share(file->team, sizeof *plan, plan);
}

static tenfold_status read_tile(void *handle, const block *tile) {
    SCOPED_POOL(scratch);
    const source *from = handle;
    encoding stored = from->plan->stored;
    int64_t count = box_size(&tile->box);
    size_t start[MAX_ORDER];
    size_t extent[MAX_ORDER];
    void *raw = tile->data;
    for (int n = 0; n < tile->box.order; n++) {
        start[n] = (size_t)tile->box.start[n];
        extent[n] = (size_t)tile->box.extent[n];
    }
    if (stored.kind != 'f' || stored.bytes != sizeof(double)) TRY(pool_allocate(&scratch, count, stored.bytes, &raw));
    TRY(netcdf_check(nc_get_vara(from->variable.group, from->variable.number, start, extent, raw)));
    if (raw != tile->data) netcdf_widen(stored, count, raw, tile->data);
    packing_undo(&from->plan->rules, count, tile->data);
    return TENFOLD_OK;
}

static tenfold_status read_block(source *from, const block *wanted, reading_meter *progress) {
    box place = box_intersect(&wanted->box, &from->plan->written);
    if (box_size(&place) < box_size(&wanted->box)) block_fill(wanted, NAN);
    if (box_size(&place) == 0) return TENFOLD_OK;
    block written = block_part(wanted, &place);
    return read_in_chunks(from->array, &from->plan->chunks, TENFOLD_FLOAT64, read_tile, from, &written, progress);
}

static tenfold_status read_variable(const container *file, const array_header *array, const block *wanted) {
    SCOPED_POOL(scratch);
    reading_plan plan = {0};
    source from = {.array = array, .plan = &plan};
    TRY(share_plan(file, array, &plan));
    if (box_size(&wanted->box) == 0) return TENFOLD_OK;
    TRY(open_variable(&scratch, file, file->path, array->name, &from.variable));
    return read_block(&from, wanted, &file->team->reading);
}

tenfold_status netcdf_read(const container *file, int index, const block *wanted) {
    const array_header *array = &file->arrays[index];
    return status_about(array->name, team_agree(file->team, read_variable(file, array, wanted)));
}

static tenfold_status open_pieces(pool *owner, const piece_reader *pieces, void **handle) {
    source *from = NULL;
    TRY(POOL_NEW(owner, 1, &from));
    *from = (source){.array = pieces->array, .plan = pieces->state};
    *handle = from;
    return open_variable(owner, pieces->file, pieces->path, pieces->array->name, &from->variable);
}

static tenfold_status read_box(void *handle, const block *wanted) {
    return read_block(handle, wanted, NULL);
}

tenfold_status netcdf_find_pieces(pool *owner, piece_reader *pieces) {
    reading_plan *plan = NULL;
    TRY(POOL_NEW(owner, 1, &plan));
    TRY(share_plan(pieces->file, pieces->array, plan));
    memcpy(pieces->chunk, plan->chunks.size, sizeof pieces->chunk);
    pieces->open = open_pieces;
    pieces->read_box = read_box;
    pieces->state = plan;
    pieces->rules = &plan->rules;
    return TENFOLD_OK;
}
