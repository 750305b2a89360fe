#include "io/container.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "dist/collectives.h"
#include "io/archive/catalogue.h"
#include "io/file.h"
#include "io/format.h"
#include "io/replace.h"
#include "io/seal.h"

/* A user block may come first, whose length is a power of two. */
static tenfold_status find_hdf5_signature(int descriptor, file_head *head) {
    static const char signature[] = "\x89HDF\r\n\x1a\n";
    char found[sizeof signature - 1];
    for (int64_t offset = 0; !head->is_hdf5 && offset + COUNT_OF(found) <= head->file_bytes;
         offset = max64(512, 2 * offset)) {
        TRY(file_read(descriptor, offset, sizeof found, found));
        head->is_hdf5 = memcmp(found, signature, sizeof found) == 0;
    }
    return TENFOLD_OK;
}

static tenfold_status refuse_zarr(const char *path) {
    static const char *const marks[] = {"zarr.json", ".zarray", ".zgroup"};
    SCOPED_POOL(scratch);
    for (int i = 0; i < COUNT_OF(marks); i++) {
        char *inside = NULL;
        char *quoted = NULL;
        json_t *name = NULL;
        TRY(path_in_archive(&scratch, path, marks[i], &inside));
        if (access(inside, F_OK) != 0) continue;
        TRY(json_own(&scratch, json_pack("[o]", json_of_text(path)), &name));
        TRY(json_to_text(&scratch, name, &quoted));
        int letters = (int)strlen(++quoted) - 1;
        return INVALID(
            "is Zarr, which Tenfold reads from Python: tenfold.cp(zarr.open(%.*s), rank, storage=\"stream\") "
            "fits an array, and tenfold.archive(xarray.open_zarr(%.*s), \"run.tenfold\") archives a dataset",
            letters, quoted, letters, quoted);
    }
    return TENFOLD_OK;
}

static tenfold_status read_head(const char *path, file_head *head) {
    SCOPED_POOL(scratch);
    int descriptor = -1;
    head->is_archive = is_archive(path);
    if (head->is_archive) return TENFOLD_OK;
    TRY(refuse_zarr(path));
    TRY(file_open_to_read(&scratch, path, &descriptor, &head->file_bytes));
    if (head->file_bytes == 0) return INVALID("the file is empty");
    head->length = min64(head->file_bytes, sizeof head->bytes);
    TRY(file_read(descriptor, 0, head->length, head->bytes));
    TRY(seal_check(descriptor, head));
    return find_hdf5_signature(descriptor, head);
}

static tenfold_status open_by_content(pool *owner, const tenfold_options *options, container *file) {
    file_head *head = NULL;
    format_open *reader = NULL;
    TRY(POOL_NEW(owner, 1, &head));
    if (team_is_root(file->team)) TRY(read_head(file->path, head));
    TRY(team_share(file->team, sizeof *head, head));
    file->head = head;
    TRY(format_find_reader(head, options, &reader));
    return reader(owner, options, file);
}

/* Agrees first, so that the path is put in front once, whichever process failed. */
static tenfold_status about_file(team *crew, const char *path, tenfold_status status) {
    return status_about(path, team_agree(crew, status));
}

tenfold_status container_open_as(pool *owner, const tenfold_options *options, container *file) {
    TRY(team_agree(file->team, TENFOLD_OK));
    return about_file(file->team, file->path, open_by_content(owner, options, file));
}

tenfold_status container_open(pool *owner, team *crew, const char *path, const tenfold_options *options,
                              container *result) {
    *result = (container){.team = crew, .path = path};
    return container_open_as(owner, options, result);
}

tenfold_status container_add(pool *owner, container *file, const char *name, array_header **array) {
    enum { MOST_ARRAYS = 1 << 18 };
    if (file->count == MOST_ARRAYS) return INVALID("holds more than the limit of %d arrays", MOST_ARRAYS);
    if ((file->count & (file->count - 1)) == 0) { /* the room doubles at each power of two */
        const array_header *earlier = file->arrays;
        TRY(POOL_NEW(owner, max64(1, 2 * file->count), &file->arrays));
        if (earlier) memcpy(file->arrays, earlier, (size_t)file->count * sizeof *earlier);
    }
    *array = &file->arrays[file->count++];
    **array = (array_header){.order = 1, .type = TENFOLD_FLOAT64};
    if (snprintf((*array)->name, NAME_CAPACITY, "%s", name) >= NAME_CAPACITY)
        array_set_flaw(*array, "has a name longer than the limit of %d bytes", NAME_CAPACITY - 1);
    return TENFOLD_OK;
}

void array_set_flaw(array_header *array, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(array->flaw, sizeof array->flaw, format, arguments);
    va_end(arguments);
}

void array_set_note(array_header *array, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(array->note, sizeof array->note, format, arguments);
    va_end(arguments);
}

bool array_set_order(array_header *array, int order) {
    array->order = (int)min64(order, MAX_ORDER);
    if (order > MAX_ORDER) array_set_flaw(array, "has %d modes, above the limit of %d", order, MAX_ORDER);
    return order <= MAX_ORDER;
}

static int64_t bytes_of_text(const char *text) {
    return text ? (int64_t)strlen(text) + 1 : 0;
}

static tenfold_status share_text(pool *owner, team *crew, int64_t bytes, const char **text) {
    if (bytes == 0) return TENFOLD_OK;
    if (!team_is_root(crew)) TRY(POOL_NEW(owner, bytes, text));
    return team_share(crew, bytes, (char *)*text);
}

tenfold_status container_share_headers(pool *owner, container *file) {
    int64_t sizes[2] = {file->count, bytes_of_text(file->meta)};
    TRY(team_share(file->team, sizeof sizes, sizes));
    if (!team_is_root(file->team)) {
        file->count = (int)sizes[0];
        TRY(POOL_NEW(owner, file->count, &file->arrays));
    }
    TRY(team_share(file->team, sizes[0] * (int64_t)sizeof *file->arrays, file->arrays));
    return share_text(owner, file->team, sizes[1], &file->meta);
}

const array_header *container_find(const container *file, const char *name) {
    for (int i = 0; i < file->count; i++)
        if (strcmp(file->arrays[i].name, name) == 0) return &file->arrays[i];
    return NULL;
}

static tenfold_status describe_on_root(pool *owner, const container *file, const array_header *array, json_t **result) {
    TRY(json_own(owner, json_of_members(file->description), result));
    TRY(description_add_variable(*result, array->name, NULL));
    return file->describe ? status_about(file->path, file->describe(file, array, *result)) : TENFOLD_OK;
}

tenfold_status container_describe(pool *owner, const container *file, const array_header *array, json_t **description) {
    if (!file->describe || team_is_root(file->team)) TRY(describe_on_root(owner, file, array, description));
    return file->describe ? team_share_json(owner, file->team, description) : TENFOLD_OK;
}

tenfold_status container_read(const container *file, const array_header *array, const block *wanted) {
    TRY(team_agree(file->team, TENFOLD_OK));
    tenfold_status status = file->read(file, (int)(array - file->arrays), wanted);
    return file->is_collection ? team_agree(file->team, status) : about_file(file->team, file->path, status);
}

held_array held_array_of(const char *name, int order, const int64_t *shape, tenfold_dtype type, const block *own,
                         bool is_primary) {
    held_array array = {.header = {.order = order, .type = type, .storage = own->storage}, .held = *own};
    snprintf(array.header.name, sizeof array.header.name, "%s", name);
    memcpy(array.header.shape, shape, (size_t)order * sizeof *shape);
    if (!is_primary) array.held.box = box_nothing(order);
    return array;
}

static tenfold_status write_file(team *crew, const char *path, const char *extension,
                                 const container_contents *contents, bool is_trial) {
    SCOPED_POOL(scratch);
    format_write *writer = NULL;
    replacement *next = NULL;
    TRY(format_find_writer(extension ? extension : strrchr(path, '.'), contents->meta != NULL, &writer));
    TRY(replacement_begin(&scratch, crew, path, &next));
    TRY(team_agree(crew, writer(crew, next->temporary, contents)));
    return is_trial ? TENFOLD_OK : replacement_commit(next);
}

tenfold_status container_write(team *crew, const char *path, const char *extension,
                               const container_contents *contents) {
    TRY(team_agree(crew, TENFOLD_OK));
    return about_file(crew, path, write_file(crew, path, extension, contents, false));
}

/* It writes one number in earnest, since a format's library may ask more of the file system than a new file. */
tenfold_status container_check_output(team *crew, const char *path, const char *extension, bool for_model) {
    box one = {.order = 1, .extent = {1}};
    block zero = block_over(TENFOLD_FLOAT64, C_ORDER, &one, &(double){0});
    held_array array = held_array_of("X", one.order, one.extent, zero.type, &zero, team_is_root(crew));
    container_contents trial = {1, &array, .meta = for_model ? "{}" : NULL};
    TRY(team_agree(crew, TENFOLD_OK));
    return about_file(crew, path, write_file(crew, path, extension, &trial, true));
}
