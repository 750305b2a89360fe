/* An archive as a container, so that any command takes one of its variables as a tensor. */
#include <string.h>

#include "io/archive/cache.h"
#include "io/format.h"
#include "io/pieces.h"
#include "io/variables/conventions.h"
#include "io/variables/listing.h"

typedef struct variable_reader {
    variable_set set;
    variable v;
    number_form form;
    chunking tiles;
    const array_header *array;
} variable_reader;

/* Reads go by whole tiles, so only the latest is worth keeping. */
static tenfold_status open_set(pool *owner, const archive *from, variable_set *result) {
    tile_cache *cache = NULL;
    TRY(tile_cache_create(owner, from, 0, &cache));
    *result = tile_cache_as_set(cache);
    return TENFOLD_OK;
}

static tenfold_status create_reader(pool *owner, const archive *from, const array_header *array,
                                    variable_reader **result) {
    TRY(POOL_NEW(owner, 1, result));
    variable_reader *reader = *result;
    reader->array = array;
    TRY(open_set(owner, from, &reader->set));
    TRY(schema_variable(from->schema, array->name, &reader->v));
    reader->form.stored = reader->v.stored;
    TRY(variable_packing(&reader->v, &(array_header){0}, &reader->form.rules));
    return archive_tile_shape(from, &reader->v, reader->tiles.size);
}

static tenfold_status read_tile(void *handle, const block *part) {
    SCOPED_POOL(scratch);
    const variable_reader *reader = handle;
    items stored;
    TRY(items_create(&scratch, reader->v.item_bytes, &part->box, &stored));
    TRY(reader->set.read(&scratch, &reader->set, &reader->v, &stored));
    encoding_widen(reader->form.stored, box_size(&part->box), stored.data, part->data);
    packing_undo(&reader->form.rules, box_size(&part->box), part->data);
    return TENFOLD_OK;
}

static tenfold_status read_box(void *handle, const block *wanted) {
    const variable_reader *reader = handle;
    if (box_size(&wanted->box) == 0) return TENFOLD_OK;
    return read_in_chunks(reader->array, &reader->tiles, TENFOLD_FLOAT64, read_tile, handle, wanted, NULL);
}

static tenfold_status read_array(const container *file, int index, const block *wanted) {
    SCOPED_POOL(scratch);
    variable_reader *reader = NULL;
    TRY(create_reader(&scratch, file->state, &file->arrays[index], &reader));
    return read_box(reader, wanted);
}

static tenfold_status open_pieces(pool *owner, const piece_reader *pieces, void **handle) {
    return create_reader(owner, pieces->file->state, pieces->array, (variable_reader **)handle);
}

static tenfold_status find_pieces(pool *owner, piece_reader *pieces) {
    variable_reader *reader = NULL;
    TRY(create_reader(owner, pieces->file->state, pieces->array, &reader));
    memcpy(pieces->chunk, reader->tiles.size, sizeof pieces->chunk);
    pieces->open = open_pieces;
    pieces->read_box = read_box;
    pieces->rules = &reader->form.rules;
    pieces->needs_calling_thread = true; /* as BLAS does */
    return TENFOLD_OK;
}

tenfold_status archive_open_container(pool *owner, const tenfold_options *options, container *file) {
    variable_set *set = NULL;
    TRY(archive_open(owner, file->team, file->path, (archive **)&file->state));
    TRY(POOL_NEW(owner, 1, &set));
    TRY(open_set(owner, file->state, set));
    file->read = read_array;
    file->find_pieces = find_pieces;
    file->describe = container_describe_in_set;
    return container_list_set(owner, set, options, file);
}
