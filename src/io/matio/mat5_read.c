/* MATLAB v5 and v7 files. The root works matio, and the tiles pass through it. */
#include <matio.h>
#include <string.h>

#include "dist/collectives.h"
#include "dist/memory.h"
#include "io/file.h"
#include "io/flat.h"
#include "io/format.h"
#include "io/mat.h"
#include "io/matio/frame.h"
#include "io/relay.h"

/* A variable, or a field of one. They form a list, the last array first. */
typedef struct variable {
    matvar_t *info;
    mat_frame frame;
    const struct variable *earlier;
} variable;

typedef struct mat_file {
    mat_t *library;
    mat_source source;
    const variable *last;
} mat_file;

/* Of one real or imaginary part, as matio returns it. No kind if the class is not numeric. */
static encoding encoding_of_class(enum matio_classes class) {
    if (class < MAT_C_DOUBLE || class > MAT_C_UINT64) return (encoding){0};
    bool is_signed = class == MAT_C_INT8 || class == MAT_C_INT16 || class == MAT_C_INT32 || class == MAT_C_INT64;
    char kind = class == MAT_C_DOUBLE || class == MAT_C_SINGLE ? 'f' : (is_signed ? 'i' : 'u');
    return (encoding){kind, (int64_t)Mat_SizeOfClass((int)class), false};
}

static int64_t bytes_in_memory(const array_header *array, const matvar_t *info) {
    return size_times(size_product(array->order, array->shape),
                      dtype_parts(array->type) * encoding_of_class(info->class_type).bytes);
}

static void flag_class(array_header *array, enum matio_classes class) {
    if (class == MAT_C_OBJECT || class == MAT_C_OPAQUE)
        mat_flag_object(array);
    else if (class == MAT_C_SPARSE)
        mat_flag_sparse(array);
    else
        array_set_flaw(array, "holds %s, not plain numbers", class == MAT_C_CHAR ? "text" : "cells or structures");
}

static tenfold_status describe(const matvar_t *info, const mat_frame *frame, array_header *array) {
    encoding stored = encoding_of_class(info->class_type);
    if (!stored.kind) {
        flag_class(array, info->class_type);
        return TENFOLD_OK;
    }
    if (info->rank < 1 || !info->dims) return INVALID("is damaged: it has no shape");
    if (!array_set_order(array, info->rank)) return TENFOLD_OK;
    for (int n = 0; n < array->order; n++) array->shape[n] = (int64_t)info->dims[n];
    array->storage = FORTRAN_ORDER;
    array->type = dtype_of(info->isComplex, info->class_type == MAT_C_SINGLE);
    if (bytes_in_memory(array, info) > INT32_MAX) array_set_flaw(array, "is above this version's 2 GiB; save as v7.3");
    stored.bytes = (int64_t)Mat_SizeOf((enum matio_types)frame->value_type);
    if (frame->value_type) return flat_check_size(array, stored, frame->value_bytes);
    bool may_fit = size_product(array->order, array->shape) < frame->content_bytes; /* a field has no frame */
    return may_fit ? TENFOLD_OK : INVALID("is damaged: it has more entries than its structure has bytes");
}

static tenfold_status read_meta(pool *owner, const mat_file *state, const variable *meta, archive *file) {
    char *text = NULL;
    matvar_t *info = meta->info;
    TRY(mat_frame_verify(&state->source, &meta->frame));
    if (Mat_VarReadDataAll(state->library, info) != 0) return INVALID("is damaged");
    if (!info->data || (info->data_size != 1 && info->data_size != 2)) return TENFOLD_OK;
    TRY(POOL_NEW(owner, (int64_t)info->nbytes + 1, &text));
    memcpy(text, info->data, info->nbytes);
    encoding_narrow_text(info->data_size, false, (int64_t)info->nbytes / info->data_size, text);
    file->meta = text;
    return TENFOLD_OK;
}

/* A structure's fields are listed as "structure/field", as version 7.3 names them. */
static tenfold_status list_variable(pool *owner, const char *name, matvar_t *info, const mat_frame *frame,
                                    archive *file) {
    mat_file *state = file->state;
    bool is_scalar = info->rank == 2 && info->dims && info->dims[0] == 1 && info->dims[1] == 1;
    if (info->class_type == MAT_C_STRUCT && is_scalar && info->data && strlen(name) < NAME_CAPACITY) {
        for (size_t i = 0; i < Mat_VarGetNumberOfFields(info); i++) {
            matvar_t *field = Mat_VarGetStructFieldByIndex(info, i, 0);
            char *full_name = NULL;
            if (!field || !field->name || !field->internal) continue;
            TRY(pool_format(owner, &full_name, "%s/%s", name, field->name));
            TRY(list_variable(owner, full_name, field, frame, file));
        }
        return TENFOLD_OK;
    }
    array_header *array = NULL;
    variable *next = NULL;
    TRY(archive_add(owner, file, name, &array));
    TRY(POOL_NEW(owner, 1, &next));
    *next = (variable){info, *frame, state->last};
    state->last = next;
    bool is_meta = info->class_type == MAT_C_CHAR && strcmp(name, "meta") == 0;
    TRY(status_about(name, describe(info, frame, array)));
    return status_about(name, is_meta ? read_meta(owner, state, next, file) : TENFOLD_OK);
}

static void close_library(void *library) {
    Mat_Close(library);
}

static void free_info(void *info) {
    Mat_VarFree(info);
}

static tenfold_status list_variables(pool *owner, archive *file) {
    mat_file *state = NULL;
    TRY(POOL_NEW(owner, 1, &state));
    file->state = state;
    state->source.swapped = mat_is_swapped(file->head->bytes);
    TRY(file_open_to_read(owner, file->path, &state->source.descriptor, &state->source.bytes));
    state->library = Mat_Open(file->path, MAT_ACC_RDONLY);
    if (!state->library) return INVALID("the .mat file is damaged");
    TRY(pool_defer(owner, close_library, state->library));
    for (mat_frame frame = {.end = MAT_HEADER_BYTES}; frame.end < state->source.bytes;) {
        TRY(mat_frame_read(&state->source, frame.end, &frame));
        matvar_t *info = Mat_VarReadNextInfo(state->library);
        if (!info) return INVALID("the .mat file is damaged: matio cannot read all its variables");
        TRY(pool_defer(owner, free_info, info));
        if (*frame.name) TRY(list_variable(owner, frame.name, info, &frame, file)); /* the objects' data has no name */
    }
    return TENFOLD_OK;
}

/* A variable on its way into tiles. matio inflates a compressed one from its start for every piece, so such a variable
 * is read whole. */
typedef struct reading {
    mat_t *library;
    matvar_t *info;
    bool is_whole;
    void *parts[2];
    void *decoded;
} reading;

static tenfold_status read_piece(const reading *from, int64_t first, int64_t count) {
    mat_complex_split_t split = {from->parts[0], from->parts[1]};
    void *data = from->info->isComplex ? (void *)&split : from->parts[0];
    int code = Mat_VarReadDataLinear(from->library, from->info, data, (int)first, 1, (int)count);
    return code == 0 ? TENFOLD_OK : INVALID("is damaged: matio's error %d", code);
}

static tenfold_status read_tile(void *source, int64_t first, const block *tile) {
    const reading *from = source;
    encoding stored = encoding_of_class(from->info->class_type);
    int64_t count = box_size(&tile->box);
    block decoded = block_over(encoding_dtype(stored), tile->storage, &tile->box, from->decoded);
    if (!from->is_whole) TRY(read_piece(from, first, count));
    for (int part = 0; part < dtype_parts(tile->type); part++) {
        block target = mat_part_of(tile, part);
        encoding_decode(stored, count, (char *)from->parts[part] + (from->is_whole ? first * stored.bytes : 0),
                        decoded.data);
        block_copy(&target, &decoded);
    }
    return TENFOLD_OK;
}

static tenfold_status begin_reading(pool *owner, const mat_file *state, const variable *chosen,
                                    const array_header *array, reading *from) {
    int64_t size = size_product(array->order, array->shape);
    *from = (reading){state->library, chosen->info, .is_whole = chosen->frame.compressed};
    TRY(mat_frame_verify(&state->source, &chosen->frame));
    TRY(pool_allocate(owner, relay_tile_capacity(array), sizeof(double), &from->decoded));
    for (int part = 0; part < dtype_parts(array->type); part++)
        TRY(pool_zeroed(owner, from->is_whole ? size : relay_tile_capacity(array),
                        encoding_of_class(chosen->info->class_type).bytes, &from->parts[part]));
    return from->is_whole ? read_piece(from, 0, size) : TENFOLD_OK;
}

/* NULL on a process that has not listed the file. */
static const variable *variable_at(const archive *file, int index) {
    const mat_file *state = file->state;
    const variable *chosen = state ? state->last : NULL;
    for (int later = file->count - 1; chosen && later > index; later--) chosen = chosen->earlier;
    return chosen;
}

static tenfold_status read_variable(const archive *file, int index, const block *wanted) {
    SCOPED_POOL(scratch);
    const array_header *array = &file->arrays[index];
    const variable *chosen = variable_at(file, index);
    reading from = {0};
    /* The root's block has not been touched yet, so it still counts as free memory. */
    double bytes = 0;
    if (chosen && chosen->frame.compressed)
        bytes = (double)(bytes_in_memory(array, chosen->info) + box_size(&wanted->box) * dtype_bytes(wanted->type));
    TRY(team_check_memory(file->team, bytes, "inflating it"));
    if (chosen) TRY(begin_reading(&scratch, file->state, chosen, array, &from));
    return relay_from_root(file->team, array, read_tile, &from, wanted);
}

static tenfold_status read_mat5(const archive *file, int index, const block *wanted) {
    return status_about(file->arrays[index].name, team_agree(file->team, read_variable(file, index, wanted)));
}

/* Each process lists the file for itself. */
static tenfold_status open_pieces(pool *owner, const piece_reader *pieces, void **handle) {
    archive own = {.team = pieces->file->team, .path = pieces->path, .head = pieces->file->head};
    reading *from = NULL;
    TRY(POOL_NEW(owner, 1, &from));
    *handle = from;
    TRY(list_variables(owner, &own));
    const variable *chosen = variable_at(&own, (int)(pieces->array - pieces->file->arrays));
    if (own.count != pieces->file->count || !chosen) return INVALID("the .mat file is damaged");
    return begin_reading(owner, own.state, chosen, pieces->array, from);
}

static tenfold_status find_pieces(pool *owner, piece_reader *pieces) {
    (void)owner;
    const variable *chosen = variable_at(pieces->file, (int)(pieces->array - pieces->file->arrays));
    bool is_compressed = chosen && chosen->frame.compressed;
    TRY(team_any(pieces->file->team, &is_compressed));
    pieces->open = is_compressed ? NULL : open_pieces;
    pieces->read_tile = read_tile;
    return TENFOLD_OK;
}

tenfold_status mat5_open(pool *owner, const tenfold_options *options, archive *file) {
    (void)options;
    file->read = read_mat5;
    file->find_pieces = find_pieces;
    if (team_is_root(file->team)) TRY(list_variables(owner, file));
    return archive_share_headers(owner, file);
}
