#include <string.h>

#include "dist/memory.h"
#include "io/collection/collection.h"
#include "io/listing/listing.h"

tenfold_status member_create(pool *owner, const collection *of, member **result) {
    TRY(POOL_NEW(owner, 1, result));
    **result = (member){of, .file = -1};
    TRY(team_create_private(owner, &(*result)->team));
    return pool_enclose(owner, &(*result)->memory);
}

static tenfold_status check_unchanged(const collection *all, int64_t file, const char *path) {
    file_stamp *known = &all->stamps[file];
    if (known->bytes == 0) *known = file_stamp_of(path);
    known->bytes = all->facts[file].bytes;
    return file_check_stamp(path, *known, path);
}

/* After the first look at the files, the caller may have changed its folder. */
static tenfold_status open_file(member *present, int64_t file) {
    const collection *all = present->of;
    const char *path = all->files.paths[file];
    const char *here = NULL;
    pool_release(&present->memory);
    present->file = -1;
    TRY(file_absolute_path(&present->memory, "", &here));
    if (*path != '/' && strcmp(here, all->folder) != 0)
        TRY(pool_format(&present->memory, (char **)&path, "%s%s", all->folder, path));
    if (all->stamps) TRY(check_unchanged(all, file, path));
    present->container =
        (container){present->team, path, .beside = all->beside.model.description ? &all->beside : NULL};
    TRY(container_open_as(&present->memory, &present->options, &present->container));
    present->file = file;
    return TENFOLD_OK;
}

static bool has_shape_as_scanned(const member *present) {
    const collection *all = present->of;
    bool is_same = present->array->order == all->first.order;
    for (int n = 0; is_same && n < all->first.order; n++)
        is_same = present->array->shape[n] ==
                  (n == all->joined_mode ? all->facts[present->file].length : all->first.shape[n]);
    return is_same;
}

/* A format may list only the array that was asked for. */
tenfold_status member_open(member *present, int64_t file, int variable) {
    const char *name = present->of->variables[variable];
    tenfold_dtype unused = TENFOLD_FLOAT64;
    present->options = options_with(present->of->options, "dataset", name);
    if (present->file != file ||
        (name && !present->container.has_columns && !container_find(&present->container, name)))
        TRY(open_file(present, file));
    TRY(tensor_file_choose(&present->container, &present->options, &present->array, &unused));
    if (!present->of->stamps || has_shape_as_scanned(present)) return TENFOLD_OK;
    return FAILED("%s: the file changed while it was being read, or is another on this node", present->container.path);
}

tenfold_status member_describe(pool *owner, const member *present, piece *result) {
    json_t *description = NULL;
    TRY(container_describe(owner, &present->container, present->array, &description));
    *result = (piece){{present->array->order, present->array->shape, description}, present->container.path};
    return TENFOLD_OK;
}

/* What a block of the whole tensor has of one member, under that member's own modes and indices. */
static block member_part(const member *present, int variable, const block *wanted) {
    const collection *all = present->of;
    int64_t start = all->starts[present->file];
    box place = wanted->box;
    if (all->file_mode != NO_MODE) {
        place.start[all->file_mode] = start;
        place.extent[all->file_mode] = all->facts[present->file].length;
    }
    if (all->variable_mode != NO_MODE) {
        place.start[all->variable_mode] = variable;
        place.extent[all->variable_mode] = 1;
    }
    block whole = block_part(wanted, &place);
    block part = {whole.type, present->array->storage, .box.order = all->first.order, .data = whole.data};
    for (int n = 0; n < part.box.order; n++) {
        part.box.start[n] = whole.box.start[all->modes[n]] - (n == all->joined_mode ? start : 0);
        part.box.extent[n] = whole.box.extent[all->modes[n]];
        part.stride[n] = whole.stride[all->modes[n]];
    }
    return part;
}

static tenfold_status about_member(const member *present, tenfold_status status) {
    const char *name = present->array->name;
    return status_about(present->container.path, *name ? status_about(name, status) : status);
}

/* A checksum is tested only by reading the whole member. */
static tenfold_status read_member(const member *present, const block *part, bool verifies) {
    SCOPED_POOL(scratch);
    piece_reader pieces;
    void *handle = NULL;
    TRY(pieces_find(&scratch, &present->container, present->array, &present->options, &pieces));
    if (!pieces.open || (verifies && pieces.verify)) return pieces_read_together(&pieces, part);
    TRY(about_member(present, pieces.open(&scratch, &pieces, &handle)));
    return about_member(present, pieces_read(&pieces, handle, part));
}

static range files_under(const collection *all, const box *place) {
    if (all->file_mode == NO_MODE) return (range){0, 1, 1};
    int64_t start = place->start[all->file_mode];
    range files = {0, 1, 0};
    while (all->starts[files.start + 1] <= start) files.start++;
    while (all->starts[files.start + files.count] < start + place->extent[all->file_mode]) files.count++;
    return files;
}

static tenfold_status read_members(member *present, const block *wanted, bool verifies, reading_meter *progress) {
    const collection *all = present->of;
    if (box_size(&wanted->box) == 0) return TENFOLD_OK;
    range files = files_under(all, &wanted->box);
    int64_t first = all->variable_mode == NO_MODE ? 0 : wanted->box.start[all->variable_mode];
    int64_t count = all->variable_mode == NO_MODE ? 1 : wanted->box.extent[all->variable_mode];
    for (int64_t i = 0; i < files.count; i++) {
        for (int variable = (int)first; variable < first + count; variable++) {
            TRY(member_open(present, files.start + i, variable));
            block part = member_part(present, variable, wanted);
            TRY(read_member(present, &part, verifies));
        }
        reading_advance(progress, i + 1, files.count);
    }
    return TENFOLD_OK;
}

tenfold_status collection_read(const container *file, int index, const block *wanted) {
    SCOPED_POOL(scratch);
    member *present = NULL;
    (void)index;
    TRY(member_create(&scratch, file->state, &present));
    return read_members(present, wanted, true, &file->team->reading);
}

static tenfold_status append_member(member *present, int64_t file, entry_list *list) {
    const collection *all = present->of;
    entry_store *own = NULL;
    TRY(member_open(present, file, 0));
    TRY(about_member(present, listing_take_entries(&present->memory, present->container.listing, false, &own)));
    if (own->list.count != all->facts[file].listed) return about_member(present, INVALID("changed while it was read"));
    for (int64_t i = 0; i < own->list.count; i++) {
        int64_t index[MAX_ORDER] = {0};
        for (int n = 0; n < all->first.order; n++) index[all->modes[n]] = own->list.index[n][i];
        index[all->file_mode] += all->starts[file];
        entries_append(list, index, entries_value(&own->list, i));
    }
    return TENFOLD_OK;
}

tenfold_status collection_entries(pool *owner, const container *file, tenfold_dtype type, entry_store **result) {
    SCOPED_POOL(scratch);
    const collection *all = file->state;
    const group *readers = &file->team->all;
    box whole = box_whole(file->arrays->order, file->arrays->shape);
    int64_t first = even_split(all->files.count, readers->size, readers->rank);
    int64_t end = even_split(all->files.count, readers->size, readers->rank + 1);
    int64_t count = 0;
    member *present = NULL;
    for (int64_t i = first; i < end; i++) count += all->facts[i].listed;
    TRY(team_check_memory(file->team, (double)count * (double)(listed_bytes(whole.order, type) + 8),
                          "holding the files' entries"));
    TRY(entry_store_create(owner, type, &whole, count, result));
    TRY(member_create(&scratch, all, &present));
    for (int64_t i = first; i < end; i++) TRY(append_member(present, i, &(*result)->list));
    return TENFOLD_OK;
}

static tenfold_status open_pieces(pool *owner, const piece_reader *pieces, void **handle) {
    return member_create(owner, pieces->state, (member **)handle);
}

/* No file stays open between two reads, which may be made on different threads. */
static tenfold_status read_box(void *handle, const block *wanted) {
    member *present = handle;
    tenfold_status status = read_members(present, wanted, false, NULL);
    pool_release(&present->memory);
    present->file = -1;
    return status;
}

static tenfold_status verify_members(const piece_reader *pieces) {
    SCOPED_POOL(scratch);
    const collection *all = pieces->state;
    member *present = NULL;
    TRY(member_create(&scratch, all, &present));
    for (int64_t file = 0; file < all->files.count; file++)
        for (int variable = 0; all->facts[file].has_checksum && variable < all->variable_count; variable++) {
            piece_reader own;
            TRY(member_open(present, file, variable));
            TRY(pieces_find(&present->memory, &present->container, present->array, NULL, &own));
            if (own.verify) TRY(about_member(present, own.verify(&own)));
        }
    return TENFOLD_OK;
}

tenfold_status collection_find_pieces(pool *owner, piece_reader *pieces) {
    const collection *all = pieces->file->state;
    (void)owner;
    pieces->open = open_pieces;
    pieces->read_box = read_box;
    pieces->state = all;
    for (const file_facts *file = all->facts; file < all->facts + all->files.count; file++) {
        if (!file->has_pieces) pieces->open = NULL;
        if (file->has_checksum) pieces->verify = verify_members;
        pieces->is_sequential |= file->is_sequential;
        /* On another thread, NetCDF 4.9 lets its copy of HDF5 print the errors that it expects in opening a file. */
        pieces->needs_calling_thread |= file->is_hdf5;
    }
    return TENFOLD_OK;
}
