/* libzip pulls the entries' bytes, in order, while the zip file is closed. So the root collects each tile from within
 * libzip's callback, and the other processes go through the same tiles in a plain loop. */
#include <string.h>
#include <zip.h>

#include "io/format.h"
#include "io/npy_header.h"
#include "io/relay.h"
#include "io/replace.h"

typedef struct source {
    team *team;
    const held_array *array; /* NULL for an entry that is all in `head` */
    char *head;
    int64_t head_bytes, total_bytes;
    pool memory;
    relay flow;
    const char *unread;
    int64_t unread_bytes;
    tenfold_status *status; /* of the whole container's collectives */
} source;

static tenfold_status refill(source *from) {
    if (!from->array || !relay_next(&from->flow)) return TENFOLD_OK;
    TRY(relay_collect(&from->flow, &from->array->held));
    from->unread = from->flow.tile.data;
    from->unread_bytes = box_size(&from->flow.tile.box) * dtype_bytes(from->flow.tile.type);
    return TENFOLD_OK;
}

static zip_int64_t serve_bytes(source *from, void *data, int64_t room) {
    if (from->unread_bytes == 0) *from->status = refill(from);
    if (*from->status != TENFOLD_OK) return -1;
    int64_t count = min64(room, from->unread_bytes);
    memcpy(data, from->unread, (size_t)count);
    from->unread += count;
    from->unread_bytes -= count;
    return count;
}

static zip_int64_t serve_libzip(void *state, void *data, zip_uint64_t length, zip_source_cmd_t command) {
    source *from = state;
    switch (command) {
    case ZIP_SOURCE_OPEN:
        from->unread = from->head;
        from->unread_bytes = from->head_bytes;
        if (from->array) *from->status = relay_create(&from->memory, from->team, &from->array->header, 1, &from->flow);
        return *from->status == TENFOLD_OK ? 0 : -1;
    case ZIP_SOURCE_READ:
        return serve_bytes(from, data, (int64_t)length);
    case ZIP_SOURCE_CLOSE:
    case ZIP_SOURCE_FREE:
        pool_release(&from->memory);
        return 0;
    case ZIP_SOURCE_STAT:
        zip_stat_init(data);
        ((zip_stat_t *)data)->size = (zip_uint64_t)from->total_bytes; /* from which libzip knows when Zip64 is needed */
        ((zip_stat_t *)data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&(zip_error_t){.zip_err = ZIP_ER_INTERNAL}, data, length);
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
    default:
        return -1;
    }
}

/* `text`, unless NULL, is the entry's value: ASCII, which becomes NumPy's four bytes a letter. */
static tenfold_status make_head(pool *owner, const char *text, source *entry) {
    char header[NPY_HEADER_CAPACITY];
    int64_t letters = text ? (int64_t)strlen(text) : 0;
    const array_header *array = text ? &(array_header){.order = 0} : &entry->array->header;
    encoding stored = text ? (encoding){'U', 4 * letters, false} : encoding_of(array->type);
    if (array->holds_words) stored.kind = 'u';
    int64_t length = npy_header_format(array, stored, header);
    entry->head_bytes = length + 4 * letters;
    entry->total_bytes = length + size_product(array->order, array->shape) * stored.bytes;
    TRY(POOL_NEW(owner, entry->head_bytes, &entry->head));
    memcpy(entry->head, header, (size_t)length);
    for (int64_t i = 0; i < letters; i++) memcpy(entry->head + length + 4 * i, &(uint32_t){(uint8_t)text[i]}, 4);
    return TENFOLD_OK;
}

/* Takes over `bytes`, which is NULL if it could not be made. */
static tenfold_status add_source(zip_t *zip, const char *file_name, zip_int32_t method, zip_source_t *bytes) {
    zip_int64_t index = bytes ? zip_file_add(zip, file_name, bytes, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0) zip_source_free(bytes);
    if (index >= 0 && zip_set_file_compression(zip, (zip_uint64_t)index, method, 0) == 0) return TENFOLD_OK;
    return FAILED("writing failed: %s", zip_strerror(zip));
}

static tenfold_status add_entry(pool *owner, zip_t *zip, const char *name, const char *text, source like) {
    source *entry = NULL;
    char *file_name = NULL;
    TRY(POOL_NEW(owner, 1, &entry));
    *entry = like;
    TRY(make_head(owner, text, entry));
    TRY(pool_format(owner, &file_name, "%s.npy", name));
    return add_source(zip, file_name, text ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                      zip_source_function(zip, serve_libzip, entry));
}

static tenfold_status fill_and_close(pool *owner, team *crew, zip_t *zip, const container_contents *contents) {
    tenfold_status *status = NULL;
    TRY(POOL_NEW(owner, 1, &status));
    for (const held_array *array = contents->arrays; array < contents->arrays + contents->count; array++)
        TRY(add_entry(owner, zip, array->header.name, NULL, (source){crew, array, .status = status}));
    if (contents->meta) TRY(add_entry(owner, zip, "meta", contents->meta, (source){crew, .status = status}));
    if (zip_close(zip) == 0) return TENFOLD_OK;
    TRY(*status);
    return FAILED("writing failed: %s", zip_strerror(zip));
}

static tenfold_status write_on_root(team *crew, const char *path, const container_contents *contents) {
    SCOPED_POOL(scratch);
    int code = 0;
    zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, &code);
    if (!zip) return FAILED("writing failed: libzip's error %d", code);
    tenfold_status status = fill_and_close(&scratch, crew, zip, contents);
    if (status != TENFOLD_OK) zip_discard(zip);
    return status;
}

/* Slabs do not come in the file's order, so they are written as a .npy file first, which libzip then takes in. */
static tenfold_status write_streamed(team *crew, const char *path, const container_contents *contents) {
    SCOPED_POOL(scratch);
    replacement *plain = NULL;
    char *name = NULL;
    int code = 0;
    TRY(replacement_begin(&scratch, crew, path, &plain));
    TRY(team_agree(crew, npy_write(crew, plain->temporary, contents)));
    if (!team_is_root(crew)) return TENFOLD_OK;
    TRY(pool_format(&scratch, &name, "%s.npy", contents->arrays->header.name));
    zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, &code);
    if (!zip) return FAILED("writing failed: libzip's error %d", code);
    tenfold_status status = add_source(zip, name, ZIP_CM_STORE, zip_source_file(zip, plain->temporary, 0, 0));
    if (status == TENFOLD_OK && zip_close(zip) != 0) status = FAILED("writing failed: %s", zip_strerror(zip));
    if (status != TENFOLD_OK) zip_discard(zip);
    return status;
}

tenfold_status npz_write(team *crew, const char *path, const container_contents *contents) {
    if (contents->arrays->streamed) return write_streamed(crew, path, contents);
    if (team_is_root(crew)) return write_on_root(crew, path, contents);
    for (const held_array *array = contents->arrays; array < contents->arrays + contents->count; array++) {
        SCOPED_POOL(scratch);
        relay flow;
        TRY(relay_create(&scratch, crew, &array->header, 1, &flow));
        while (relay_next(&flow)) TRY(relay_collect(&flow, &array->held));
    }
    return TENFOLD_OK;
}
