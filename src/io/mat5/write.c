/* MATLAB v5 files, uncompressed. The root writes the tags, and all the processes the values. */
#include <string.h>

#include "io/file.h"
#include "io/format.h"
#include "io/mat.h"
#include "io/seal.h"
#include "io/stripes.h"

enum { MI_INT8 = 1, MI_INT32 = 5, MI_UINT32 = 6, MI_SINGLE = 7, MI_DOUBLE = 9, MI_MATRIX = 14, MI_UTF8 = 16 };
enum { MX_CHAR = 4, MX_DOUBLE = 6, MX_SINGLE = 7, MX_UINT32 = 13, COMPLEX_FLAG = 0x800, TAG_BYTES = 8 };

/* Every process follows the layout, and the root writes it. */
typedef struct cursor {
    int descriptor; /* -1 but on the root */
    int64_t offset;
} cursor;

static int64_t padded(int64_t bytes) {
    return ceil_div(bytes, TAG_BYTES) * TAG_BYTES;
}

static tenfold_status put_at(const cursor *at, int64_t offset, int64_t bytes, const void *data) {
    return at->descriptor < 0 ? TENFOLD_OK : file_write(at->descriptor, offset, bytes, data);
}

/* NULL `data` leaves room for it. */
static tenfold_status put_element(cursor *at, uint32_t type, int64_t bytes, const void *data) {
    int64_t start = at->offset + TAG_BYTES;
    TRY(put_at(at, at->offset, TAG_BYTES, (uint32_t[]){type, (uint32_t)bytes}));
    if (data) TRY(put_at(at, start, bytes, data));
    at->offset = start + padded(bytes);
    return put_at(at, start + bytes, padded(bytes) - bytes, (char[TAG_BYTES]){0});
}

static tenfold_status begin_variable(cursor *at, const array_header *array, uint32_t flags) {
    int32_t shape[MAX_ORDER];
    for (int n = 0; n < array->order; n++) shape[n] = (int32_t)array->shape[n];
    at->offset += TAG_BYTES;
    TRY(put_element(at, MI_UINT32, 8, (uint32_t[]){flags, 0}));
    TRY(put_element(at, MI_INT32, array->order * (int64_t)sizeof *shape, shape));
    return put_element(at, MI_INT8, (int64_t)strlen(array->name), array->name);
}

static tenfold_status end_variable(const cursor *at, int64_t start) {
    return put_at(at, start, TAG_BYTES, (uint32_t[]){MI_MATRIX, (uint32_t)(at->offset - start - TAG_BYTES)});
}

/* Appends the array's real and imaginary parts to `parts`, and their places to `offsets`. */
static tenfold_status lay_out_array(cursor *at, const held_array *given, container_contents *parts, int64_t *offsets) {
    held_array array = mat_array_of(given);
    tenfold_dtype type = array.header.type;
    bool is_single = dtype_is_single(type);
    int64_t start = at->offset;
    uint32_t class = is_single ? MX_SINGLE : MX_DOUBLE;
    uint32_t stored = is_single ? MI_SINGLE : MI_DOUBLE;
    if (array.header.holds_words) class = MX_UINT32, stored = MI_UINT32;
    TRY(begin_variable(at, &array.header, class | (dtype_is_complex(type) ? COMPLEX_FLAG : 0)));
    array.header.type = dtype_of(false, is_single);
    int64_t bytes = size_product(array.header.order, array.header.shape) * dtype_bytes(array.header.type);
    for (int part = 0; part < dtype_parts(type); part++) {
        offsets[parts->count] = at->offset + TAG_BYTES;
        parts->arrays[parts->count++] =
            (held_array){array.header, mat_part_of(&array.held, part), array.streamed, .part = part};
        TRY(put_element(at, stored, bytes, NULL));
    }
    return end_variable(at, start);
}

static tenfold_status put_meta(cursor *at, const char *meta) {
    array_header row = {.name = "meta", .order = 2, .shape = {1, (int64_t)strlen(meta)}};
    int64_t start = at->offset;
    TRY(begin_variable(at, &row, MX_CHAR));
    TRY(put_element(at, MI_UTF8, row.shape[1], meta));
    return end_variable(at, start);
}

bool mat5_can_hold(const container_contents *contents) {
    enum { MOST_BYTES = INT32_MAX - 1024 }; /* MATLAB's limit on a variable, less room for its tags */
    for (const held_array *array = contents->arrays; array < contents->arrays + contents->count; array++)
        if (size_product(array->header.order, array->header.shape) > MOST_BYTES / dtype_bytes(array->header.type))
            return false;
    return true;
}

tenfold_status mat5_write(team *crew, const char *path, const container_contents *contents) {
    SCOPED_POOL(scratch);
    char header[MAT_HEADER_BYTES];
    cursor at = {-1, MAT_HEADER_BYTES};
    container_contents parts = {0};
    int64_t *offsets = NULL;
    TRY(POOL_NEW(&scratch, 2 * contents->count, &parts.arrays));
    TRY(POOL_NEW(&scratch, 2 * contents->count, &offsets));
    if (team_is_root(crew)) TRY(file_open_to_write(&scratch, path, &at.descriptor));
    mat_format_header(MAT_VERSION_5, header);
    TRY(put_at(&at, 0, sizeof header, header));
    for (int i = 0; i < contents->count; i++) TRY(lay_out_array(&at, &contents->arrays[i], &parts, offsets));
    if (contents->meta) TRY(put_meta(&at, contents->meta));
    TRY(stripes_write(crew, path, parts.count, parts.arrays, offsets));
    return contents->meta && team_is_root(crew) ? seal_write(path) : TENFOLD_OK;
}
