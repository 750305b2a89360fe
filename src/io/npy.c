/* NumPy's .npy files. */
#include "dist/collectives.h"
#include "io/file.h"
#include "io/flat.h"
#include "io/format.h"
#include "io/npy_header.h"
#include "io/stripes.h"

static tenfold_status parse_npy(const char *path, array_header *array, flat_array *place) {
    SCOPED_POOL(scratch);
    int descriptor = -1;
    int64_t file_bytes = 0;
    char *text = NULL;
    TRY(POOL_NEW(&scratch, NPY_HEADER_CAPACITY, &text));
    TRY(file_open_to_read(&scratch, path, &descriptor, &file_bytes));
    TRY(file_read(descriptor, 0, NPY_PREFIX_BYTES, text));
    TRY(npy_header_length(text, &place->offset));
    TRY(file_read(descriptor, 0, place->offset, text));
    TRY(npy_header_parse(text, array, &place->stored));
    return *array->flaw ? TENFOLD_OK : flat_check_size(array, place->stored, file_bytes - place->offset);
}

tenfold_status npy_open(pool *owner, const tenfold_options *options, container *file) {
    (void)options;
    flat_array *place = NULL;
    TRY(POOL_NEW(owner, 1, &place));
    TRY(POOL_NEW(owner, 1, &file->arrays));
    file->count = 1;
    file->read = flat_read_only_array;
    file->has_only_arrays = true;
    file->find_pieces = flat_pieces_of_only_array;
    file->state = place;
    if (team_is_root(file->team)) TRY(parse_npy(file->path, file->arrays, place));
    TRY(team_share(file->team, sizeof *place, place));
    return container_share_headers(owner, file);
}

tenfold_status npy_write(team *crew, const char *path, const container_contents *contents) {
    SCOPED_POOL(scratch);
    const held_array *array = contents->arrays;
    char *text = NULL;
    int descriptor = -1;
    TRY(POOL_NEW(&scratch, NPY_HEADER_CAPACITY, &text));
    int64_t length = npy_header_format(&array->header, encoding_of(array->header.type), text);
    if (team_is_root(crew)) {
        TRY(file_open_to_write(&scratch, path, &descriptor));
        TRY(file_write(descriptor, 0, length, text));
    }
    return stripes_write(crew, path, 1, array, &length);
}
