/* NumPy's .npz files: zip archives of .npy entries. One process works libzip, and the tiles pass through it. */
#include <stdio.h>
#include <string.h>
#include <zip.h>

#include "dist/collectives.h"
#include "io/flat.h"
#include "io/format.h"
#include "io/npy_header.h"
#include "io/relay.h"

/* An entry that is open and read up to its values. */
typedef struct entry {
    zip_file_t *source;
    array_header array;
    encoding stored;
    int64_t header_bytes;
    void *raw; /* room for one tile as it is stored */
} entry;

static void close_entry(void *source) {
    zip_fclose(source);
}

static void close_zip(void *zip) {
    zip_discard(zip);
}

static tenfold_status read_bytes(zip_file_t *source, int64_t bytes, void *data) {
    zip_int64_t count = zip_fread(source, data, (zip_uint64_t)bytes);
    if (count == bytes) return TENFOLD_OK;
    return INVALID("is damaged: %s", count < 0 ? zip_file_strerror(source) : "it ends too soon");
}

/* libzip compares the checksum only when a read meets the end. */
static tenfold_status check_end(zip_file_t *source) {
    char more = 0;
    zip_int64_t count = zip_fread(source, &more, 1);
    return count == 0 ? TENFOLD_OK
                      : INVALID("is damaged: %s", count < 0 ? zip_file_strerror(source) : "it is too long");
}

/* For an entry that is passed over because of its header, which may itself be damaged. */
static tenfold_status check_rest(zip_file_t *source) {
    char skipped[BUFSIZ];
    while (zip_fread(source, skipped, sizeof skipped) > 0) continue;
    return check_end(source);
}

static tenfold_status open_entry(pool *owner, zip_t *zip, int index, entry *result) {
    zip_stat_t facts;
    char *text = NULL;
    int64_t length = 0;
    *result = (entry){.source = zip_fopen_index(zip, (zip_uint64_t)index, 0)};
    if (!result->source) return INVALID("cannot be opened: %s", zip_strerror(zip));
    TRY(pool_defer(owner, close_entry, result->source));
    if (zip_stat_index(zip, (zip_uint64_t)index, 0, &facts) != 0) return INVALID("%s", zip_strerror(zip));
    TRY(POOL_NEW(owner, NPY_HEADER_CAPACITY, &text));
    TRY(read_bytes(result->source, NPY_PREFIX_BYTES, text));
    TRY(npy_header_length(text, &length));
    TRY(read_bytes(result->source, length - NPY_PREFIX_BYTES, text + NPY_PREFIX_BYTES));
    TRY(npy_header_parse(text, &result->array, &result->stored));
    result->header_bytes = length;
    bool has_size = !*result->array.flaw || result->stored.kind == 'U' || result->stored.kind == 'S';
    return has_size ? flat_check_size(&result->array, result->stored, (int64_t)facts.size - length) : TENFOLD_OK;
}

static tenfold_status read_meta(pool *owner, const entry *meta, container *file) {
    int64_t width = meta->stored.kind == 'U' ? 4 : 1;
    char *text = NULL;
    if (meta->stored.bytes > META_CAPACITY) return INVALID("is longer than the limit of %d bytes", META_CAPACITY);
    TRY(POOL_NEW(owner, meta->stored.bytes + 1, &text));
    TRY(read_bytes(meta->source, meta->stored.bytes, text));
    encoding_narrow_text(width, meta->stored.swapped, meta->stored.bytes / width, text);
    file->meta = text;
    return check_end(meta->source);
}

static tenfold_status list_entry(pool *owner, zip_t *zip, int index, const char *name, container *file) {
    SCOPED_POOL(scratch);
    array_header *array = &file->arrays[index];
    size_t length = strlen(name);
    bool is_array = length >= 4 && strcmp(name + length - 4, ".npy") == 0;
    entry found = {.array = {.flaw = "is not a .npy array", .order = 1}};
    if (is_array) TRY(open_entry(&scratch, zip, index, &found));
    *array = found.array;
    snprintf(array->name, sizeof array->name, "%.*s", (int)(is_array ? length - 4 : length), name);
    bool is_text =
        (found.stored.kind == 'U' || found.stored.kind == 'S') && size_product(array->order, array->shape) == 1;
    if (!is_array || strcmp(array->name, "meta") != 0) return TENFOLD_OK;
    return is_text ? read_meta(owner, &found, file) : check_rest(found.source);
}

static tenfold_status open_zip(pool *owner, const char *path, int flags, zip_t **zip) {
    int code = 0;
    *zip = zip_open(path, ZIP_RDONLY | flags, &code);
    if (*zip) return pool_defer(owner, close_zip, *zip);
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    status_set_message("the .npz file is cut short or damaged: %s", zip_error_strerror(&error));
    zip_error_fini(&error);
    return code == ZIP_ER_MEMORY ? TENFOLD_FAILED : TENFOLD_INVALID;
}

/* No checksum covers the directory, so it is held against the entries' own headers. */
static tenfold_status list_entries(pool *owner, container *file) {
    zip_t *zip = NULL;
    TRY(open_zip(owner, file->path, ZIP_CHECKCONS, &zip));
    file->state = zip;
    file->count = (int)zip_get_num_entries(zip, 0);
    TRY(POOL_NEW(owner, file->count, &file->arrays));
    for (int i = 0; i < file->count; i++) {
        const char *name = zip_get_name(zip, (zip_uint64_t)i, 0);
        if (!name) return INVALID("the .npz file is damaged: %s", zip_strerror(zip));
        TRY(status_about(name, list_entry(owner, zip, i, name, file)));
    }
    return TENFOLD_OK;
}

static tenfold_status read_tile(void *source, int64_t first, const block *tile) {
    (void)first;
    const entry *from = source;
    int64_t count = box_size(&tile->box);
    void *bytes = encoding_is_native(from->stored) ? tile->data : from->raw;
    TRY(read_bytes(from->source, count * from->stored.bytes, bytes));
    if (bytes == from->raw) encoding_decode(from->stored, count, bytes, tile->data);
    return TENFOLD_OK;
}

static tenfold_status read_entry(const container *file, int index, const block *wanted) {
    SCOPED_POOL(scratch);
    const array_header *array = &file->arrays[index];
    bool is_reader = team_is_root(file->team);
    entry from = {0};
    if (is_reader) TRY(open_entry(&scratch, file->state, index, &from));
    TRY(pool_allocate(&scratch, relay_tile_capacity(array), from.stored.bytes, &from.raw));
    TRY(relay_from_root(file->team, array, read_tile, &from, wanted));
    return is_reader ? check_end(from.source) : TENFOLD_OK;
}

static tenfold_status read_npz(const container *file, int index, const block *wanted) {
    return status_about(file->arrays[index].name, team_agree(file->team, read_entry(file, index, wanted)));
}

/* One process's own way through an entry. */
typedef struct cursor {
    const piece_reader *pieces;
    zip_t *zip;
    pool memory; /* of the entry */
    entry at;
    int64_t next; /* the element that it would read */
} cursor;

static tenfold_status rewind_cursor(cursor *c) {
    const array_header *array = c->pieces->array;
    pool_release(&c->memory);
    c->next = 0;
    TRY(open_entry(&c->memory, c->zip, (int)(array - c->pieces->file->arrays), &c->at));
    return pool_allocate(&c->memory, relay_tile_capacity(array), c->at.stored.bytes, &c->at.raw);
}

static tenfold_status open_cursor(pool *owner, const piece_reader *pieces, void **handle) {
    cursor *c = NULL;
    TRY(POOL_NEW(owner, 1, &c));
    *handle = c;
    c->pieces = pieces;
    TRY(open_zip(owner, pieces->path, 0, &c->zip));
    TRY(pool_enclose(owner, &c->memory));
    return rewind_cursor(c);
}

static tenfold_status read_up_to(cursor *c, int64_t first) {
    if (first < c->next) TRY(rewind_cursor(c));
    for (int64_t count = 0; c->next < first; c->next += count) {
        count = min64(first - c->next, relay_tile_capacity(c->pieces->array));
        TRY(read_bytes(c->at.source, count * c->at.stored.bytes, c->at.raw));
    }
    return TENFOLD_OK;
}

/* libzip can seek only in an entry that is not compressed. */
static tenfold_status seek_and_read(void *handle, int64_t first, const block *tile) {
    cursor *c = handle;
    if (c->pieces->is_sequential)
        TRY(read_up_to(c, first));
    else if (zip_fseek(c->at.source, c->at.header_bytes + first * c->at.stored.bytes, SEEK_SET) != 0)
        return INVALID("is damaged: %s", zip_file_strerror(c->at.source));
    c->next = first + box_size(&tile->box);
    return read_tile(&c->at, first, tile);
}

static tenfold_status verify_entry(const piece_reader *pieces) {
    SCOPED_POOL(scratch);
    int64_t size = size_product(pieces->array->order, pieces->array->shape);
    cursor *c = NULL;
    TRY(open_cursor(&scratch, pieces, (void **)&c));
    while (c->next < size) {
        TRY(read_up_to(c, min64(size, c->next + relay_tile_capacity(pieces->array))));
        reading_advance(&pieces->file->team->reading, c->next, size);
    }
    return check_end(c->at.source);
}

static tenfold_status find_pieces(pool *owner, piece_reader *pieces) {
    (void)owner;
    const container *file = pieces->file;
    zip_stat_t facts = {.comp_method = ZIP_CM_STORE};
    if (team_is_root(file->team) &&
        zip_stat_index(file->state, (zip_uint64_t)(pieces->array - file->arrays), 0, &facts))
        return INVALID("%s", zip_strerror(file->state));
    pieces->is_sequential = facts.comp_method != ZIP_CM_STORE;
    pieces->open = open_cursor;
    pieces->read_tile = seek_and_read;
    pieces->verify = verify_entry;
    return team_any(file->team, &pieces->is_sequential);
}

tenfold_status npz_open(pool *owner, const tenfold_options *options, container *file) {
    (void)options;
    file->read = read_npz;
    file->has_only_arrays = true;
    file->find_pieces = find_pieces;
    if (team_is_root(file->team)) TRY(list_entries(owner, file));
    return container_share_headers(owner, file);
}
