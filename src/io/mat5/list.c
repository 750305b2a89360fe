#include "io/mat5/list.h"

#include <string.h>

#include "io/file.h"
#include "io/flat.h"
#include "io/mat.h"

enum {
    CLASS_STRUCTURE = 2,
    CLASS_OBJECT = 3,
    CLASS_TEXT = 4,
    CLASS_SPARSE = 5,
    CLASS_DOUBLE = 6,
    CLASS_SINGLE = 7,
    CLASS_UINT64 = 15,
    CLASS_HANDLE = 17, /* of a classdef object, whose contents are in a format that is not published */
    COMPLEX_FLAG = 0x800
};

/* The container's state: a list, with the last array first. */
typedef struct listed_place {
    mat_place place;
    const struct listed_place *earlier;
} listed_place;

typedef struct listing {
    pool *owner;
    container *file;
    mat_frame frame;
    mat_stream *in;
} listing;

/* What every variable and field starts with. */
typedef struct opening {
    int class;
    bool is_complex;
    int order;
    int64_t shape[MAX_ORDER];
    char name[NAME_CAPACITY + 1]; /* one more, so that a name that is too long stays so */
    int64_t next;
} opening;

static tenfold_status read_name(mat_stream *in, int64_t place, int64_t bytes, char name[NAME_CAPACITY + 1]) {
    memset(name, 0, NAME_CAPACITY + 1);
    return mat_stream_read(in, place, min64(bytes, NAME_CAPACITY), name);
}

/* Whichever type of letters its tag names. Moves `place` past it. */
static tenfold_status take_name(mat_stream *in, int64_t *place, char name[NAME_CAPACITY + 1]) {
    mat_element letters;
    TRY(mat_stream_element(in, *place, &letters));
    *place = letters.next;
    return read_name(in, letters.start, letters.bytes, name);
}

static tenfold_status take_shape(mat_stream *in, opening *result) {
    mat_element lengths;
    uint32_t length = 0;
    TRY(mat_stream_element(in, result->next, &lengths));
    result->next = lengths.next;
    result->order = (int)(lengths.bytes / 4);
    if (result->order < 1) return mat_stream_damaged(in, "it has no shape");
    for (int n = 0; n < min64(result->order, MAX_ORDER); n++) {
        TRY(mat_stream_word(in, lengths.start + INT64_C(4) * n, &length));
        result->shape[n] = length;
    }
    return TENFOLD_OK;
}

static tenfold_status read_opening(mat_stream *in, int64_t place, opening *result) {
    mat_element flags;
    uint32_t word = 0;
    TRY(mat_stream_element(in, place, &flags));
    TRY(mat_stream_word(in, flags.start, &word));
    *result = (opening){(int)(word & 0xff), (word & COMPLEX_FLAG) != 0, .next = flags.next};
    if (result->class != CLASS_HANDLE) TRY(take_shape(in, result));
    return take_name(in, &result->next, result->name);
}

tenfold_status mat5_check_values(const mat_stream *in, const mat_frame *frame, const array_header *array,
                                 const mat_element *values) {
    encoding stored = mat_encoding(frame, values);
    if (!encoding_is_number(stored)) return mat_stream_damaged(in, "its values are not numbers");
    if (values->start + values->bytes > frame->content_bytes)
        return mat_stream_damaged(in, "its values run past its end");
    return flat_check_size(array, stored, values->bytes);
}

static tenfold_status describe_numbers(const listing *list, const opening *found, array_header *array,
                                       mat_element *values) {
    if (!array_set_order(array, found->order)) return TENFOLD_OK;
    memcpy(array->shape, found->shape, sizeof array->shape);
    array->storage = FORTRAN_ORDER;
    array->type = dtype_of(found->is_complex, found->class == CLASS_SINGLE);
    if (size_product(array->order, array->shape) == 0) return TENFOLD_OK;
    TRY(mat_stream_element(list->in, found->next, values));
    return mat5_check_values(list->in, &list->frame, array, values);
}

static tenfold_status read_meta(const listing *list, const opening *found) {
    mat_element letters;
    char *text = NULL;
    TRY(mat_stream_element(list->in, found->next, &letters));
    encoding stored = mat_encoding(&list->frame, &letters);
    if (!stored.kind || letters.bytes > min64(META_CAPACITY, list->frame.content_bytes)) return TENFOLD_OK;
    TRY(POOL_NEW(list->owner, letters.bytes + 1, &text));
    TRY(mat_stream_read(list->in, letters.start, letters.bytes, text));
    encoding_narrow_text(stored.bytes, stored.swapped, letters.bytes / stored.bytes, text);
    list->file->meta = text;
    return mat_stream_verify(list->in);
}

static tenfold_status list_array(const listing *list, const char *name, const opening *found) {
    array_header *array = NULL;
    listed_place *last = NULL;
    TRY(container_add(list->owner, list->file, name, &array));
    TRY(POOL_NEW(list->owner, 1, &last));
    *last = (listed_place){{.frame = list->frame}, list->file->state};
    list->file->state = last;
    if (found->class >= CLASS_DOUBLE && found->class <= CLASS_UINT64)
        return describe_numbers(list, found, array, &last->place.real_parts);
    if (found->class == CLASS_TEXT) {
        array_set_flaw(array, "holds text, not plain numbers");
        return strcmp(name, "meta") == 0 ? read_meta(list, found) : TENFOLD_OK;
    }
    if (found->class == CLASS_OBJECT || found->class == CLASS_HANDLE)
        mat_flag_object(array);
    else if (found->class == CLASS_SPARSE)
        mat_flag_sparse(array);
    else
        array_set_flaw(array, "holds cells or structures, not plain numbers");
    array->may_hide_tensor = true;
    return TENFOLD_OK;
}

static tenfold_status list_variable(const listing *list, const char *name, const opening *found);

static tenfold_status list_field(const listing *list, const char *parent, const char *field, int64_t place) {
    SCOPED_POOL(scratch);
    char *name = NULL;
    opening found;
    TRY(pool_format(&scratch, &name, "%s/%s", parent, field));
    TRY(read_opening(list->in, place, &found));
    return list_variable(list, name, &found);
}

/* They are named "structure/field", as version 7.3 names them. With `only`, no other field is listed. */
static tenfold_status list_fields(const listing *list, const char *name, int64_t place, const char *only) {
    SCOPED_POOL(scratch);
    mat_element part;
    uint32_t width = 0;
    char *names = NULL;
    TRY(mat_stream_element(list->in, place, &part));
    TRY(mat_stream_word(list->in, part.start, &width));
    TRY(mat_stream_element(list->in, part.next, &part));
    if (part.bytes > list->frame.content_bytes) return mat_stream_damaged(list->in, "its parts run past its end");
    TRY(pool_allocate(&scratch, part.bytes, 1, &names));
    TRY(mat_stream_read(list->in, part.start, part.bytes, names));
    for (int64_t count = width ? part.bytes / width : 0, i = 0; i < count; i++) {
        char field[NAME_CAPACITY + 1] = "";
        memcpy(field, names + i * width, (size_t)min64(width, NAME_CAPACITY));
        TRY(mat_stream_element(list->in, part.next, &part));
        if (part.bytes == 0 || (only && strcmp(field, only) != 0)) continue;
        TRY(list_field(list, name, field, part.start));
        if (only) break;
    }
    return TENFOLD_OK;
}

/* The limit on a name's length bounds the depth of nested structures. */
static tenfold_status list_variable(const listing *list, const char *name, const opening *found) {
    bool may_open = found->order == 2 && found->shape[0] == 1 && found->shape[1] == 1 && strlen(name) < NAME_CAPACITY;
    if (may_open && found->class == CLASS_STRUCTURE) return list_fields(list, name, found->next, NULL);
    if (may_open && found->class == CLASS_OBJECT) {
        char class[NAME_CAPACITY + 1];
        int64_t place = found->next;
        TRY(take_name(list->in, &place, class));
        if (mat_class_wraps_array(class)) return list_fields(list, name, place, MAT_WRAPPED_FIELD);
    }
    return status_about(name, list_array(list, name, found));
}

tenfold_status mat5_list(pool *owner, container *file) {
    SCOPED_POOL(opened);
    listing list = {owner, file, .frame.end = MAT_HEADER_BYTES};
    int descriptor = -1;
    TRY(file_open_to_read(&opened, file->path, &descriptor, &(int64_t){0}));
    while (list.frame.end < file->head->file_bytes) {
        SCOPED_POOL(scratch);
        opening found;
        TRY(mat_stream_find(&scratch, descriptor, file->head, list.frame.end, &list.frame, &list.in));
        if (list.frame.content_bytes == MAT_TAG_BYTES) continue;
        TRY(read_opening(list.in, MAT_TAG_BYTES, &found));
        if (*found.name) TRY(list_variable(&list, found.name, &found)); /* the handles' contents have no name */
    }
    return TENFOLD_OK;
}

mat_place mat5_place_of(const container *file, int index) {
    const listed_place *chosen = file->state;
    for (int later = file->count - 1; later > index; later--) chosen = chosen->earlier;
    return chosen->place;
}
