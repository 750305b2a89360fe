/* Each process reads its own block of a dataset, through a read-only handle of its own. With MPI-IO's shared handle, a
 * process that met a damaged chunk would leave the others waiting. */
#include "dist/collectives.h"
#include "io/flat.h"
#include "io/hdf5/virtual.h"

/* What the root finds out for all. */
typedef struct reading_plan {
    flat_array flat; /* values that lie in the file as they do in memory; otherwise its offset is -1 */
    chunking chunks;
    packing rules;
} reading_plan;

typedef struct source {
    hid_t file, dataset, stored, in_memory;
    const array_header *array;
    const reading_plan *plan;
} source;

static tenfold_status open_source(pool *owner, const char *path, const char *name, source *from) {
    tenfold_dtype type = TENFOLD_FLOAT64;
    hid_t access = -1;
    TRY(hdf5_open_to_read(owner, path, &from->file));
    TRY(hdf5_dataset_access(owner, &access));
    TRY(hdf5_own(owner, H5Dopen2(from->file, name, access), &from->dataset));
    TRY(hdf5_own(owner, H5Dget_type(from->dataset), &from->stored));
    return hdf5_match_type(owner, from->stored, &type, &from->in_memory);
}

/* An external link may have led to another file. */
static bool lies_in(hid_t file, hid_t dataset) {
    hid_t home = H5Iget_file_id(dataset);
    H5Idec_ref(home);
    return home == file;
}

static tenfold_status make_plan(const char *path, const array_header *array, reading_plan *plan) {
    SCOPED_POOL(scratch);
    source from;
    hid_t creation = -1;
    hsize_t chunk[MAX_ORDER];
    TRY(open_source(&scratch, path, array->name, &from));
    TRY(hdf5_own(&scratch, H5Dget_create_plist(from.dataset), &creation));
    TRY(hdf5_read_packing(from.file, from.dataset, array->type, &plan->rules));
    TRY(hdf5_inherit_packing(from.dataset, array->type, &plan->rules));
    if (dtype_is_complex(array->type) && packing_changes_values(&plan->rules))
        return INVALID("is complex, so it cannot have a fill value, a scale_factor or an add_offset");
    plan->chunks.is_chunked = H5Pget_chunk(creation, MAX_ORDER, chunk) == array->order;
    for (int n = 0; n < array->order; n++)
        plan->chunks.size[n] = plan->chunks.is_chunked ? (int64_t)chunk[axis_mode(array->storage, array->order, n)] : 1;
    int64_t bytes = size_times(size_product(array->order, array->shape), dtype_bytes(array->type));
    bool is_flat = H5Pget_layout(creation) == H5D_CONTIGUOUS && H5Pget_external_count(creation) == 0 &&
                   H5Dget_storage_size(from.dataset) == (hsize_t)bytes && H5Tequal(from.stored, from.in_memory) > 0 &&
                   !packing_changes_values(&plan->rules) && lies_in(from.file, from.dataset);
    plan->flat = (flat_array){is_flat ? (int64_t)H5Dget_offset(from.dataset) : -1, encoding_of(array->type)};
    return TENFOLD_OK;
}

static tenfold_status read_tile(void *handle, const block *tile) {
    SCOPED_POOL(scratch);
    const source *from = handle;
    const array_header *array = from->array;
    bool is_packed = packing_changes_values(&from->plan->rules);
    hsize_t start[MAX_ORDER];
    hsize_t extent[MAX_ORDER];
    hid_t in_file = -1;
    hid_t in_tile = -1;
    hdf5_axes(array, tile->box.start, start);
    hdf5_axes(array, tile->box.extent, extent);
    TRY(hdf5_own(&scratch, H5Dget_space(from->dataset), &in_file));
    TRY(hdf5_own(&scratch, H5Screate_simple(array->order, extent, NULL), &in_tile));
    if (H5Sget_simple_extent_type(in_file) == H5S_SIMPLE)
        TRY(hdf5_check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, extent, NULL)));
    hid_t in_memory = is_packed ? H5T_NATIVE_DOUBLE : from->in_memory;
    TRY(hdf5_check(H5Dread(from->dataset, in_memory, in_tile, in_file, H5P_DEFAULT, tile->data)));
    if (is_packed) packing_undo(&from->plan->rules, box_size(&tile->box), tile->data);
    return TENFOLD_OK;
}

static tenfold_status read_block(source *from, const block *wanted, reading_meter *progress) {
    tenfold_dtype type = packing_changes_values(&from->plan->rules) ? TENFOLD_FLOAT64 : from->array->type;
    return read_in_chunks(from->array, &from->plan->chunks, type, read_tile, from, wanted, progress);
}

static tenfold_status share_plan(const container *file, const array_header *array, reading_plan *plan) {
    if (team_is_root(file->team)) TRY(make_plan(file->path, array, plan));
    return team_share(file->team, sizeof *plan, plan);
}

static tenfold_status read_dataset(const container *file, const array_header *array, const block *wanted) {
    SCOPED_POOL(scratch);
    reading_plan plan = {0};
    source from = {.array = array, .plan = &plan};
    TRY(share_plan(file, array, &plan));
    if (plan.flat.offset >= 0) return flat_read(file->team, file->path, array, plan.flat, wanted);
    if (box_size(&wanted->box) == 0) return TENFOLD_OK;
    TRY(open_source(&scratch, file->path, array->name, &from));
    return read_block(&from, wanted, &file->team->reading);
}

tenfold_status hdf5_read(const container *file, int index, const block *wanted) {
    const array_header *array = &file->arrays[index];
    return status_about(array->name, team_agree(file->team, read_dataset(file, array, wanted)));
}

static tenfold_status open_pieces(pool *owner, const piece_reader *pieces, void **handle) {
    source *from = NULL;
    TRY(POOL_NEW(owner, 1, &from));
    *from = (source){.array = pieces->array, .plan = pieces->state};
    *handle = from;
    return open_source(owner, pieces->path, pieces->array->name, from);
}

/* A thread-safe HDF5 prints errors by each thread's own setting. */
static tenfold_status read_box(void *handle, const block *wanted) {
    SCOPED_POOL(scratch);
    TRY(hdf5_silence(&scratch));
    return read_block(handle, wanted, NULL);
}

tenfold_status hdf5_find_pieces(pool *owner, piece_reader *pieces) {
    reading_plan *plan = NULL;
    TRY(POOL_NEW(owner, 1, &plan));
    TRY(share_plan(pieces->file, pieces->array, plan));
    if (plan->flat.offset >= 0) {
        flat_pieces(&plan->flat, pieces);
        return TENFOLD_OK;
    }
    for (int n = 0; n < pieces->array->order; n++) pieces->chunk[n] = plan->chunks.size[n];
    pieces->open = open_pieces;
    pieces->read_box = read_box;
    pieces->state = plan;
    pieces->rules = &plan->rules;
    return TENFOLD_OK;
}
