#include "description/typed.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

encoding encoding_of_type(const char *type) {
    static const struct {
        const char *name;
        encoding stored;
    } types[] = {
        {"float32", {'f', .bytes = 4}}, {"float64", {'f', .bytes = 8}}, {"int8", {'i', .bytes = 1}},
        {"int16", {'i', .bytes = 2}},   {"int32", {'i', .bytes = 4}},   {"int64", {'i', .bytes = 8}},
        {"uint8", {'u', .bytes = 1}},   {"uint16", {'u', .bytes = 2}},  {"uint32", {'u', .bytes = 4}},
        {"uint64", {'u', .bytes = 8}},  {"char", {'S', .bytes = 1}},    {"string", {'U', .bytes = VARYING_BYTES}}};
    for (int i = 0; type && i < COUNT_OF(types); i++)
        if (strcmp(type, types[i].name) == 0) return types[i].stored;
    return (encoding){0};
}

static const char digits_of_hexadecimal[] = "0123456789abcdef";

json_t *json_of_hexadecimal(byte_reader bytes) {
    SCOPED_POOL(scratch);
    char *digits = NULL;
    if (POOL_NEW(&scratch, 2 * bytes.left + 1, &digits) != TENFOLD_OK) return NULL;
    for (int64_t i = 0; i < 2 * bytes.left; i++)
        digits[i] = digits_of_hexadecimal[bytes.data[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return json_string_nocheck(digits);
}

tenfold_status bytes_of_hexadecimal(pool *owner, const char *digits, byte_reader *result) {
    size_t length = digits ? strlen(digits) : 1;
    uint8_t *bytes = NULL;
    if (length % 2 != 0 || strspn(digits, digits_of_hexadecimal) != length) return MALFORMED();
    TRY(POOL_NEW(owner, (int64_t)length / 2, &bytes));
    for (size_t i = 0; i < length; i++)
        bytes[i / 2] = (uint8_t)(16 * bytes[i / 2] + digits[i] - (digits[i] <= '9' ? '0' : 'a' - 10));
    *result = (byte_reader){bytes, (int64_t)length / 2};
    return TENFOLD_OK;
}

/* NULL for what is not UTF-8. C pads its texts with zeros. */
static json_t *json_of_letters(byte_reader letters) {
    while (letters.left > 0 && letters.data[letters.left - 1] == 0) letters.left--;
    if (letters.left == 0) return json_string("");
    return memchr(letters.data, 0, (size_t)letters.left)
               ? NULL
               : json_stringn((const char *)letters.data, (size_t)letters.left);
}

static json_t *json_of_stored_number(encoding stored, const void *data, int64_t i) {
    long double value = encoding_get(stored, data, i);
    if (!isfinite(value)) return json_string(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
    if (stored.kind == 'f') return json_real((double)value);
    return value > (long double)INT64_MAX ? json_sprintf("%.0Lf", value) : json_integer((json_int_t)value);
}

static json_t *json_of_item(encoding stored, const void *data, int64_t i) {
    return stored.kind == 'U' ? json_of_letters(((const byte_reader *)data)[i])
                              : json_of_stored_number(stored, data, i);
}

/* NULL where that form will not do. */
static json_t *json_of_listed(const char *type, const items *values) {
    enum { MOST_LISTED = 32 }; /* more are shorter when deflated */
    encoding stored = encoding_of_type(type);
    int64_t count = box_size(&values->box);
    if (stored.kind == 'S') return json_of_letters((byte_reader){values->data, count});
    json_t *typed = stored.kind && count <= MOST_LISTED ? json_pack("{sss[]}", "type", type, "values") : NULL;
    for (int64_t i = 0; typed && i < count; i++) {
        if (json_array_append_new(json_object_get(typed, "values"), json_of_item(stored, values->data, i)) == 0)
            continue;
        json_decref(typed);
        return NULL;
    }
    return typed;
}

json_t *json_of_items(const char *type, const items *values) {
    SCOPED_POOL(scratch);
    byte_writer code = {.memory = &scratch};
    errno = 0; /* which alone tells a lack of memory from a form that will not do */
    json_t *listed = json_of_listed(type, values);
    if (listed || errno == ENOMEM || put_items(&code, values) != TENFOLD_OK) return listed;
    return json_pack("{sssIsIso}", "type", type, "count", (json_int_t)box_size(&values->box), "item_bytes",
                     (json_int_t)values->item_bytes, "code", json_of_hexadecimal(reader_of(&code)));
}

json_t *json_of_number(const char *type, double value) {
    encoding stored = encoding_of_type(type);
    uint64_t raw = 0;
    encoding_set(stored, value, &raw, 0);
    return json_pack("{sss[o]}", "type", type, "values", json_of_stored_number(stored, &raw, 0));
}

static byte_reader letters_of(const json_t *text) {
    return (byte_reader){(const uint8_t *)json_string_value(text), (int64_t)json_string_length(text)};
}

static tenfold_status take_item(encoding stored, const json_t *item, void *data, int64_t i) {
    long double value = json_is_integer(item) ? (long double)json_integer_value(item) : json_number_value(item);
    if (stored.kind == 'U') ((byte_reader *)data)[i] = letters_of(item);
    if (stored.kind == 'U') return json_is_string(item) ? TENFOLD_OK : MALFORMED();
    if (json_is_string(item)) value = strtold(json_string_value(item), NULL);
    if (stored.kind != 'f' && !encoding_holds(stored, value)) return MALFORMED();
    encoding_set(stored, value, data, i);
    return TENFOLD_OK;
}

static tenfold_status items_of_code(pool *owner, const json_t *typed, encoding stored, items *result) {
    SCOPED_POOL(scratch);
    byte_reader code;
    *result = (items){{1, .extent = {json_integer_value(json_object_get(typed, "count"))}},
                      json_integer_value(json_object_get(typed, "item_bytes")),
                      NULL};
    if (result->box.extent[0] < 0 || result->item_bytes < 0 || (stored.kind && stored.bytes != result->item_bytes))
        return MALFORMED();
    TRY(bytes_of_hexadecimal(&scratch, json_text_at(typed, "code"), &code));
    return get_items(owner, &code, result);
}

tenfold_status items_of_json(pool *owner, const json_t *typed, const char **type, items *result) {
    const json_t *values = json_object_get(typed, "values");
    *type = json_is_string(typed) ? "char" : json_text_at(typed, "type");
    encoding stored = encoding_of_type(*type);
    *result = (items){{1, .extent = {letters_of(typed).left}}, 1, (void *)letters_of(typed).data};
    if (json_is_string(typed)) return TENFOLD_OK;
    if (!*type || (values && (!stored.kind || stored.kind == 'S'))) return MALFORMED();
    if (!values) return items_of_code(owner, typed, stored, result);
    TRY(items_create(owner, stored.bytes, &(box){1, .extent = {(int64_t)json_array_size(values)}}, result));
    for (size_t i = 0; i < json_array_size(values); i++)
        TRY(take_item(stored, json_array_get(values, i), result->data, (int64_t)i));
    return TENFOLD_OK;
}

const char *typed_text(const json_t *typed) {
    const json_t *values = json_object_get(typed, "values");
    bool is_one_string = encoding_of_type(json_text_at(typed, "type")).kind == 'U' && json_array_size(values) == 1;
    return json_string_value(is_one_string ? json_array_get(values, 0) : typed);
}
