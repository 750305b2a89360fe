/* Each process reads its own block of a variable, through a read-only handle of its own. */
#include <math.h>
#include <string.h>

#include "dist/collectives.h"
#include "io/hdf5/library.h"
#include "io/netcdf/values.h"
#include "io/variables/conventions.h"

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
    int root = file->state ? netcdf_file_of(file->state) : -1;
    if (!file->state) TRY(netcdf_open_to_read(owner, path, &root, NULL));
    TRY(netcdf_check(netcdf_find_variable(root, name, result)));
    /* The first inquiry probes for attributes, and on a thread that reads ahead HDF5 would print each miss. */
    return netcdf_check(nc_inq_vartype(result->group, result->number, &(nc_type){0}));
}

static tenfold_status find_chunks(netcdf_variable of, int order, chunking *result) {
    int layout = NC_CONTIGUOUS;
    size_t chunk[MAX_ORDER];
    TRY(netcdf_check(nc_inq_var_chunking(of.group, of.number, &layout, chunk)));
    result->is_chunked = layout == NC_CHUNKED;
    for (int n = 0; n < order; n++) result->size[n] = layout == NC_CHUNKED ? (int64_t)chunk[n] : 1;
    return TENFOLD_OK;
}

static bool has_later_record(const variable_set *set, const variable *v) {
    for (int n = 1; n < v->dimension_count; n++)
        if (json_object_get(schema_entry(set->schema, "dimensions", variable_dimension(v, n)), "is_record"))
            return true;
    return false;
}

/* Asked for more records than a variable has, NetCDF 4.9.0 misplaces the values unless the record dimension is the
 * first. Only HDF5 tells how many it has. There, a variable with a dimension's name may have another. */
static tenfold_status find_written(const char *path, const char *name, box *written) {
    SCOPED_POOL(scratch);
    const char *last = last_name_of(name);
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
    const variable_set *set = file->state;
    variable v;
    netcdf_variable of;
    TRY(schema_variable(set->schema, array->name, &v));
    TRY(variable_packing(&v, &(array_header){0}, &plan->rules));
    TRY(netcdf_check(netcdf_find_variable(netcdf_file_of(set), array->name, &of)));
    TRY(find_chunks(of, array->order, &plan->chunks));
    plan->stored = v.stored;
    plan->written = v.whole;
    bool needs_lengths =
        plan->chunks.is_chunked && (v.item_bytes == 1 || plan->rules.wrap != 0 || has_later_record(set, &v));
    return needs_lengths ? find_written(file->path, array->name, &plan->written) : TENFOLD_OK;
}

static tenfold_status share_plan(const container *file, const array_header *array, reading_plan *plan) {
    if (team_is_root(file->team)) TRY(make_plan(file, array, plan));
    return team_share(file->team, sizeof *plan, plan);
}

static tenfold_status get_box(netcdf_variable of, const box *place, void *raw) {
    size_t start[MAX_ORDER];
    size_t extent[MAX_ORDER];
    for (int n = 0; n < place->order; n++) {
        start[n] = (size_t)place->start[n];
        extent[n] = (size_t)place->extent[n];
    }
    return netcdf_check(nc_get_vara(of.group, of.number, start, extent, raw));
}

static tenfold_status read_tile(void *handle, const block *tile) {
    SCOPED_POOL(scratch);
    const source *from = handle;
    encoding stored = from->plan->stored;
    int64_t count = box_size(&tile->box);
    void *raw = tile->data;
    if (stored.kind != 'f' || stored.bytes != sizeof(double)) TRY(pool_allocate(&scratch, count, stored.bytes, &raw));
    TRY(get_box(from->variable, &tile->box, raw));
    if (raw != tile->data) encoding_widen(stored, count, raw, tile->data);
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

static tenfold_status get_items_of(pool *owner, netcdf_variable of, const items *wanted) {
    SCOPED_POOL(scratch);
    nc_type type = NC_NAT;
    void *raw = NULL;
    TRY(netcdf_check(nc_inq_vartype(of.group, of.number, &type)));
    TRY(netcdf_room_for(&scratch, of.group, type, wanted, &raw));
    TRY(get_box(of, &wanted->box, raw));
    return netcdf_take_values(owner, of.group, type, raw, wanted);
}

/* Row by row the library does not misplace the values of a short variable, as long as a row is its last mode alone. */
tenfold_status netcdf_read_items(pool *owner, const variable_set *set, const variable *v, const items *wanted) {
    netcdf_variable of;
    chunking chunks;
    TRY(netcdf_check(netcdf_find_variable(netcdf_file_of(set), v->name, &of)));
    TRY(find_chunks(of, v->whole.order, &chunks));
    int64_t most = box_size(&wanted->box);
    if (chunks.is_chunked)
        most = min64(most, size_times(MOST_CHUNKS_IN_READ, size_product(v->whole.order, chunks.size)));
    if (chunks.is_chunked && has_later_record(set, v)) most = wanted->box.extent[v->whole.order - 1];
    tiling parts = tiling_of(&wanted->box, C_ORDER, most);
    items part = *wanted;
    for (int64_t i = 0; i < parts.count; i++, part.data = (char *)part.data + items_room(&part)) {
        part.box = tiling_tile(&parts, i);
        TRY(get_items_of(owner, of, &part));
    }
    return TENFOLD_OK;
}
