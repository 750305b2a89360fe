#include "io/mat.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "io/format.h"

/* The header is 116 bytes of text, 8 that locate the data of objects, the version, and a mark of the byte order. */
enum { TEXT_BYTES = 116, VERSION_AT = 124, MARK_AT = 126, MARK = 'M' << 8 | 'I' };

static uint16_t number_at(const char *header, int offset, bool swapped) {
    uint16_t number = 0;
    memcpy(&number, header + offset, sizeof number);
    return swapped ? __builtin_bswap16(number) : number;
}

bool mat_is_swapped(const char *header) {
    return number_at(header, MARK_AT, true) == MARK;
}

int mat_version(const char *header) {
    bool swapped = mat_is_swapped(header);
    return number_at(header, MARK_AT, swapped) == MARK ? number_at(header, VERSION_AT, swapped) : 0;
}

/* The header is a type, whose decimal digits are the machine, 0, the precision and the kind; the rows; the columns;
 * whether it is complex; and the length of the name that follows, with its closing zero. */
bool mat_is_version_4(const char *bytes, int64_t length) {
    enum { TYPE, IS_COMPLEX = 3, NAME_BYTES, WORD_COUNT, LONGEST_NAME = 64 };
    uint32_t words[WORD_COUNT];
    if (length < (int64_t)sizeof words + 2) return false;
    memcpy(words, bytes, sizeof words);
    bool swapped = words[NAME_BYTES] > LONGEST_NAME;
    for (int i = 0; swapped && i < WORD_COUNT; i++) words[i] = __builtin_bswap32(words[i]);
    uint32_t type = words[TYPE];
    return type < 5000 && type % 1000 < 60 && type % 10 <= 2 && words[IS_COMPLEX] <= 1 && words[NAME_BYTES] >= 2 &&
           words[NAME_BYTES] <= LONGEST_NAME &&
           strnlen(bytes + sizeof words, (size_t)length - sizeof words) == words[NAME_BYTES] - 1;
}

/* Tensor Toolbox's, and the DataSet object of chemometrics. */
bool mat_class_wraps_array(const char *class) {
    return text_has_word("tensor dataset", class);
}

void mat_format_header(int version, char header[MAT_HEADER_BYTES]) {
    memset(header, 0, MAT_HEADER_BYTES);
    snprintf(header, TEXT_BYTES + 1, "%-*s", TEXT_BYTES,
             version == MAT_VERSION_5 ? "MATLAB 5.0 MAT-file, written by Tenfold"
                                      : "MATLAB 7.3 MAT-file, written by Tenfold, HDF5 schema 1.00 .");
    memcpy(header + VERSION_AT, (uint16_t[]){(uint16_t)version, MARK}, MAT_HEADER_BYTES - VERSION_AT);
}

held_array mat_array_of(const held_array *array) {
    held_array result = *array;
    result.header.storage = FORTRAN_ORDER;
    if (array->header.order > 1) return result;
    result.header.order = result.held.box.order = 2;
    result.header.shape[1] = result.held.box.extent[1] = 1;
    result.held.box.start[1] = 0;
    return result;
}

block mat_part_of(const block *a, int part) {
    block view = *a;
    view.type = dtype_of(false, dtype_is_single(a->type));
    if (a->data && box_size(&a->box) > 0) view.data = dtype_advance(view.type, a->data, part);
    for (int n = 0; n < a->box.order; n++) view.stride[n] *= dtype_parts(a->type);
    return view;
}

void mat_flag_object(array_header *array) {
    array_set_flaw(array, "is a MATLAB object; save double(%.63s), or its data, instead", array->name);
    array->may_hide_tensor = true;
}

void mat_flag_sparse(array_header *array) {
    array_set_flaw(array, "is sparse; save full(%.63s) instead", array->name);
    array->may_hide_tensor = true;
}
