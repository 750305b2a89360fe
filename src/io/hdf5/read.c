/* Each process reads its own block of a dataset, through a read-only handle of its own. With MPI-IO's shared handle, a
 * process that met a damaged chunk would leave the others waiting. */
#include "dist/collectives.h"
#include "io/flat.h"
#include "io/hdf5/library.h"
#include "io/hdf5/packing.h"

/* What the root finds out for all. */
typedef struct reading_plan {
    flat_array flat;          /* values that lie in the file as they do in memory; otherwise its offset is -1 */
    int64_t chunk[MAX_ORDER]; /* by mode; all 1 if there are no chunks */
    bool is_chunked;
    packing rules;
} reading_plan;

typedef struct source {
    hid_t file, dataset, stored, in_memory;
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
    TRY(packing_read(from.file, from.dataset, array->type, &plan->rules));
    plan->is_chunked = H5Pget_chunk(creation, MAX_ORDER, chunk) == array->order;
    for (int n = 0; n < array->order; n++)
        plan->chunk[n] = plan->is_chunked ? (int64_t)chunk[axis_mode(array->storage, array->order, n)] : 1;
    int64_t bytes = size_times(size_product(array->order, array->shape), dtype_bytes(array->type));
    bool is_flat = H5Pget_layout(creation) == H5D_CONTIGUOUS && H5Pget_external_count(creation) == 0 &&
                   H5Dget_storage_size(from.dataset) == (hsize_t)bytes && H5Tequal(from.stored, from.in_memory) > 0 &&
                   !packing_changes_values(&plan->rules) && lies_in(from.file, from.dataset);
    plan->flat = (flat_array){is_flat ? (int64_t)H5Dget_offset(from.dataset) : -1, encoding_of(array->type)};
    return TENFOLD_OK;
}

static tenfold_status read_tile(const source *from, hid_t in_memory, const array_header *array, const block *tile) {
    SCOPED_POOL(scratch);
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
    return hdf5_check(H5Dread(from->dataset, in_memory, in_tile, in_file, H5P_DEFAULT, tile->data));
}

/* The tiles are made of whole chunks, so that none is inflated twice. */
static tenfold_status read_in_tiles(const source *from, const array_header *array, const reading_plan *plan,
                                    const block *wanted, reading_meter *progress) {
    enum { MOST_CHUNKS = 1024 }; /* in one read, since HDF5 spends some kilobytes on each */
    SCOPED_POOL(scratch);
    bool is_packed = packing_changes_values(&plan->rules);
    tenfold_dtype type = is_packed ? TENFOLD_FLOAT64 : array->type;
    int64_t chunk_size = size_product(array->order, plan->chunk);
    int64_t most = max64(1, PIECE_BYTES / dtype_bytes(type) / chunk_size);
    if (plan->is_chunked) most = min64(most, MOST_CHUNKS);
    box chunks = chunks_under(&wanted->box, plan->chunk);
    tiling tiles = tiling_of(&chunks, array->storage, most);
    void *buffer = NULL;
    TRY(pool_zeroed(&scratch, min64(most * chunk_size, box_size(&wanted->box)), dtype_bytes(type), &buffer));
    for (int64_t i = 0; i < tiles.count; i++) {
        box covered = entries_of_chunks(tiling_tile(&tiles, i), plan->chunk);
        box place = box_intersect(&covered, &wanted->box);
        block tile = block_over(type, array->storage, &place, buffer);
        TRY(read_tile(from, is_packed ? H5T_NATIVE_DOUBLE : from->in_memory, array, &tile));
        if (is_packed) packing_undo(&plan->rules, box_size(&place), buffer);
        block_copy(wanted, &tile);
        reading_advance(progress, i + 1, tiles.count);
    }
    return TENFOLD_OK;
}

static tenfold_status share_plan(const archive *file, const array_header *array, reading_plan *plan) {
    if (team_is_root(file->team)) TRY(make_plan(file->path, array, plan));
    return team_share(file->team, sizeof *plan, plan);
}

static tenfold_status read_dataset(const archive *file, const array_header *array, const block *wanted) {
    SCOPED_POOL(scratch);
    reading_plan plan = {0};
    source from;
    TRY(share_plan(file, array, &plan));
    if (plan.flat.offset >= 0) return flat_read(file->team, file->path, array, plan.flat, wanted);
    if (box_size(&wanted->box) == 0) return TENFOLD_OK;
    TRY(open_source(&scratch, file->path, array->name, &from));
    return read_in_tiles(&from, array, &plan, wanted, &file->team->reading);
}

tenfold_status hdf5_read(const archive *file, int index, const block *wanted) {
    const array_header *array = &file->arrays[index];
    return status_about(array->name, team_agree(file->team, read_dataset(file, array, wanted)));
}

typedef struct open_dataset {
    source from;
    const piece_reader *pieces;
} open_dataset;

static tenfold_status open_pieces(pool *owner, const piece_reader *pieces, void **handle) {
    open_dataset *dataset = NULL;
    TRY(POOL_NEW(owner, 1, &dataset));
    dataset->pieces = pieces;
    *handle = dataset;
    return open_source(owner, pieces->path, pieces->array->name, &dataset->from);
}

/* A thread-safe HDF5 prints errors by each thread's own setting. */
static tenfold_status read_box(void *handle, const block *wanted) {
    SCOPED_POOL(scratch);
    const open_dataset *dataset = handle;
    TRY(hdf5_silence(&scratch));
    return read_in_tiles(&dataset->from, dataset->pieces->array, dataset->pieces->state, wanted, NULL);
}

tenfold_status hdf5_find_pieces(pool *owner, piece_reader *pieces) {
    reading_plan *plan = NULL;
    TRY(POOL_NEW(owner, 1, &plan));
    TRY(share_plan(pieces->file, pieces->array, plan));
    if (plan->flat.offset >= 0) {
        flat_pieces(&plan->flat, pieces);
        return TENFOLD_OK;
    }
    for (int n = 0; n < pieces->array->order; n++) pieces->chunk[n] = plan->chunk[n];
    pieces->open = open_pieces;
    pieces->read_box = read_box;
    pieces->state = plan;
    return TENFOLD_OK;
}
