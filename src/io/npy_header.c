#include "io/npy_header.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/format.h"

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = 6, ALIGNMENT = 64 };
static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

bool npy_has_magic(const char *bytes, int64_t length) {
    return length >= MAGIC_BYTES && memcmp(bytes, magic, MAGIC_BYTES) == 0;
}

/* Where the dictionary starts: after the version, and a length of two bytes in version 1 and four in the others. */
static int dictionary_offset(const char *prefix) {
    return prefix[MAGIC_BYTES] == 1 ? 10 : 12;
}

tenfold_status npy_header_length(const char *prefix, int64_t *length) {
    const unsigned char *bytes = (const unsigned char *)prefix;
    if (!npy_has_magic(prefix, MAGIC_BYTES)) return INVALID("not a .npy array");
    if (bytes[MAGIC_BYTES] < 1 || bytes[MAGIC_BYTES] > 3)
        return INVALID(".npy version %d is not one of those known, 1 to 3", bytes[MAGIC_BYTES]);
    *length = 0;
    for (int i = dictionary_offset(prefix) - 1; i >= MAGIC_BYTES + 2; i--) *length = *length << 8 | bytes[i];
    *length += dictionary_offset(prefix);
    if (*length > NPY_PREFIX_BYTES && *length < NPY_HEADER_CAPACITY) return TENFOLD_OK;
    return INVALID("the .npy header is damaged: it claims a length of %" PRId64 " bytes", *length);
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

/* What follows `'key':` in the dictionary, or an empty text. */
static const char *value_of(const char *dictionary, const char *key) {
    for (const char *at = dictionary; (at = strstr(at + 1, key));) {
        const char *end = at + strlen(key);
        if ((at[-1] != '\'' && at[-1] != '"') || *end != at[-1]) continue;
        end = skip_spaces(end + 1);
        if (*end == ':') return skip_spaces(end + 1);
    }
    return "";
}

static bool parse_shape(const char *text, array_header *array) {
    if (*text != '(') return false;
    int order = 0;
    for (text = skip_spaces(text + 1); *text != ')'; order++) {
        char *end = NULL;
        errno = 0;
        int64_t length = strtoll(text, &end, 10);
        if (end == text || errno != 0 || length < 0) return false;
        if (order < MAX_ORDER) array->shape[order] = length;
        text = skip_spaces(end + (*end == 'L')); /* as Python 2 wrote its long integers */
        if (*text != ',' && *text != ')') return false;
        text = skip_spaces(text + (*text == ','));
    }
    if (order == 0) array->shape[order++] = 1;
    array_set_order(array, order);
    return true;
}

/* A type such as '<f8'. Anything else, such as a record's list of fields, gets no kind. */
static encoding parse_type(const char *text) {
    char quote = *text;
    if (quote != '\'' && quote != '"') return (encoding){0};
    char byte_order = text[1] && strchr("<>|=", text[1]) ? *++text : '=';
    if (!text[1]) return (encoding){0};
    char *end = NULL;
    int64_t size = strtoll(text + 2, &end, 10);
    if (*end != quote || size < 1 || size > INT32_MAX) return (encoding){0};
    bool swapped = (byte_order == '<' || byte_order == '>') && byte_order != native_order;
    return (encoding){text[1], text[1] == 'U' ? 4 * size : size, swapped};
}

tenfold_status npy_header_parse(const char *text, array_header *array, encoding *stored) {
    const char *dictionary = skip_spaces(text + dictionary_offset(text));
    if (*dictionary != '{') return INVALID("the .npy header is damaged");
    const char *type = value_of(dictionary, "descr");
    const char *fortran = value_of(dictionary, "fortran_order");
    bool is_fortran = strncmp(fortran, "True", 4) == 0;
    if (!*type || (!is_fortran && strncmp(fortran, "False", 5) != 0) ||
        !parse_shape(value_of(dictionary, "shape"), array))
        return INVALID("the .npy header is damaged");
    *stored = parse_type(type);
    array->storage = is_fortran ? FORTRAN_ORDER : C_ORDER;
    array->type = encoding_dtype(*stored);
    array->is_rounded = stored->bytes > dtype_bytes(array->type) || (stored->bytes == 8 && strchr("iu", stored->kind));
    if (!encoding_is_number(*stored))
        array_set_flaw(array, "holds %s, not plain numbers",
                       *type == '[' ? "records"
                                    : (stored->kind == 'U' || stored->kind == 'S' ? "text" : "objects or dates"));
    return TENFOLD_OK;
}

int64_t npy_header_format(const array_header *array, encoding stored, char text[NPY_HEADER_CAPACITY]) {
    enum { START = 10, ROOM = 128 };
    int length = START;
    length += snprintf(text + length, ROOM, "{'descr': '%c%c%" PRId64 "', 'fortran_order': %s, 'shape': (",
                       native_order, stored.kind, stored.kind == 'U' ? stored.bytes / 4 : stored.bytes,
                       array->storage == FORTRAN_ORDER ? "True" : "False");
    for (int n = 0; n < array->order; n++) length += snprintf(text + length, ROOM, "%" PRId64 ", ", array->shape[n]);
    length += snprintf(text + length, ROOM, "), }");
    int padded = (length / ALIGNMENT + 1) * ALIGNMENT;
    memset(text + length, ' ', (size_t)(padded - length));
    text[padded - 1] = '\n';
    memcpy(text, magic, MAGIC_BYTES);
    memcpy(text + MAGIC_BYTES,
           (unsigned char[]){1, 0, (unsigned char)(padded - START), (unsigned char)((padded - START) >> 8)}, 4);
    return padded;
}
