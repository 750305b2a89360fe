#include "base/json.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/printable.h"

static tenfold_status out_of_memory(void) {
    return OUT_OF_MEMORY(" while making the summary");
}

static void release_value(void *value) {
    json_decref(value);
}

tenfold_status json_own(pool *owner, json_t *value, json_t **result) {
    if (!value) return out_of_memory();
    TRY(pool_defer(owner, release_value, value));
    *result = value;
    return TENFOLD_OK;
}

tenfold_status json_put(json_t *object, const char *key, json_t *value) {
    return json_object_set_new(object, key, value) == 0 ? TENFOLD_OK : out_of_memory();
}

tenfold_status json_push(json_t *array, json_t *value) {
    return json_array_append_new(array, value) == 0 ? TENFOLD_OK : out_of_memory();
}

tenfold_status json_push_to(json_t *object, const char *key, json_t *value) {
    if (!json_is_array(json_object_get(object, key))) json_object_set_new(object, key, json_array());
    return json_push(json_object_get(object, key), value);
}

tenfold_status json_to_text(pool *owner, const json_t *value, char **text) {
    *text = json_dumps(value, JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    return *text ? pool_defer(owner, free, *text) : out_of_memory();
}

const char *json_text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

json_t *json_of_members(const json_t *from) {
    json_t *object = json_object();
    if (!object || !json_is_object(from) || json_object_update(object, (json_t *)from) == 0) return object;
    json_decref(object);
    return NULL;
}

json_t *json_of_real(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *appended(json_t *array, json_t *value) {
    if (json_array_append_new(array, value) == 0) return array;
    json_decref(array);
    return NULL;
}

json_t *json_of_reals(int64_t count, const double *values) {
    json_t *array = json_array();
    for (int64_t i = 0; array && i < count; i++) array = appended(array, json_of_real(values[i]));
    return array;
}

json_t *json_of_sizes(int64_t count, const int64_t *values) {
    json_t *array = json_array();
    for (int64_t i = 0; array && i < count; i++) array = appended(array, json_integer(values[i]));
    return array;
}

json_t *json_of_text(const char *text) {
    json_t *value = json_string(text);
    if (value) return value;
    char ascii[MESSAGE_CAPACITY];
    snprintf(ascii, sizeof ascii, "%s", text);
    for (char *letter = ascii; *letter; letter++)
        if (*letter & 0x80) *letter = '?';
    return json_string(ascii);
}

tenfold_status json_warn(json_t *summary, const char *format, ...) {
    char sentence[MESSAGE_CAPACITY];
    char shown[MESSAGE_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    printable_copy(sentence, sizeof shown, shown);
    return json_push_to(summary, "warnings", json_of_text(shown));
}

tenfold_status json_copy_warnings(json_t *summary, const json_t *from) {
    const json_t *warnings = json_object_get(from, "warnings");
    for (size_t i = 0; json_is_string(json_array_get(warnings, i)); i++)
        TRY(json_warn(summary, "%s", json_string_value(json_array_get(warnings, i))));
    return TENFOLD_OK;
}

tenfold_status json_put_in(json_t *object, const char *key, const char *name, json_t *value) {
    if (!json_is_object(json_object_get(object, key))) json_object_set_new(object, key, json_object());
    return json_put(json_object_get(object, key), name, value);
}

int64_t json_count_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}
