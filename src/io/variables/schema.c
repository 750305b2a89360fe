#include "io/variables/schema.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"

json_t *schema_entry(const json_t *schema, const char *key, const char *path) {
    return path ? json_object_get(json_object_get(schema, key), path) : NULL;
}

const char *variable_dimension(const variable *v, int mode) {
    return json_string_value(json_array_get(json_object_get(v->entry, "dimensions"), (size_t)mode));
}

const char *last_name_of(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

const char *schema_resolve(const json_t *schema, const char *from, const char *name) {
    char path[PATH_MAX];
    int prefix = *name == '/' ? 0 : (int)(last_name_of(from) - from);
    for (;; prefix--) {
        if (prefix > 0 && from[prefix - 1] != '/') continue;
        snprintf(path, sizeof path, "%.*s%s", prefix, from, name + (*name == '/'));
        void *found = json_object_iter_at(json_object_get(schema, "variables"), path);
        if (found || prefix == 0) return json_object_iter_key(found);
    }
}

static tenfold_status schema_item_bytes(const json_t *schema, const char *type, int64_t *bytes) {
    const json_t *defined = schema_entry(schema, "types", type);
    *bytes = defined ? json_count_at(defined, "item_bytes") : encoding_of_type(type).bytes;
    bool is_known = (defined || encoding_of_type(type).kind) && *bytes >= 0 && *bytes <= INT_MAX;
    return is_known ? TENFOLD_OK : INVALID("has a type that is not known");
}

static tenfold_status read_variable(const json_t *schema, variable *v) {
    size_t count = json_array_size(json_object_get(v->entry, "dimensions"));
    if (count > MAX_ORDER) return INVALID("has %zu dimensions, above the limit of %d", count, MAX_ORDER);
    v->type = json_text_at(v->entry, "type");
    TRY(schema_item_bytes(schema, v->type, &v->item_bytes));
    const json_t *defined = schema_entry(schema, "types", v->type);
    v->stored = encoding_of_type(json_object_get(defined, "members") ? json_text_at(defined, "base") : v->type);
    if (v->stored.kind && v->stored.bytes != v->item_bytes) return INVALID("has a type that is not known");
    v->dimension_count = (int)count;
    v->whole = (box){(int)max64(1, v->dimension_count), .extent = {1}};
    for (int n = 0; n < v->dimension_count; n++) {
        const json_t *dimension = schema_entry(schema, "dimensions", variable_dimension(v, n));
        v->whole.extent[n] = json_count_at(dimension, "length");
        if (!dimension || v->whole.extent[n] < 0) return INVALID("has a dimension that is not known");
    }
    bool is_sane = size_times(box_size(&v->whole), item_room(v->item_bytes)) < INT64_MAX;
    return is_sane ? TENFOLD_OK : INVALID("has more than the limit of 2^63 bytes");
}

tenfold_status schema_variable(const json_t *schema, const char *name, variable *result) {
    void *found = json_object_iter_at(json_object_get(schema, "variables"), name + (*name == '/'));
    if (!found) return INVALID("has no variable %s", name);
    *result = (variable){json_object_iter_key(found), .entry = json_object_iter_value(found)};
    return status_about(result->name, read_variable(schema, result));
}

int variable_mode_of(const variable *v, const char *dimension) {
    for (int n = 0; dimension && n < v->dimension_count; n++)
        if (strcmp(variable_dimension(v, n), dimension) == 0) return n;
    return NO_MODE;
}

static tenfold_status add_companion(const json_t *schema, const char *name, const char *bounded, json_t *found) {
    if (!name || (json_object_get(found, name) && !bounded)) return TENFOLD_OK;
    bool is_new = !json_object_get(found, name);
    TRY(json_put(found, name, bounded ? json_string(bounded) : json_null()));
    return is_new ? schema_add_companions(schema, name, found) : TENFOLD_OK;
}

/* A grid mapping may be written as "crs: x y". */
tenfold_status schema_add_companions(const json_t *schema, const char *name, json_t *found) {
    static const char *const keys[] = {"bounds", "climatology", "coordinates", "grid_mapping"};
    enum { BOUND_KEYS = 2 };
    SCOPED_POOL(scratch);
    const json_t *entry = schema_entry(schema, "variables", name);
    const json_t *dimensions = json_object_get(entry, "dimensions");
    for (size_t n = 0; n < json_array_size(dimensions); n++) {
        const char *dimension = json_string_value(json_array_get(dimensions, n));
        if (schema_entry(schema, "variables", dimension)) TRY(add_companion(schema, dimension, NULL, found));
    }
    for (int k = 0; k < COUNT_OF(keys); k++) {
        char *words = NULL;
        if (attribute_text(entry, keys[k])) TRY(pool_format(&scratch, &words, "%s", attribute_text(entry, keys[k])));
        while (words)
            TRY(add_companion(schema, schema_resolve(schema, name, strsep(&words, " :")), k < BOUND_KEYS ? name : NULL,
                              found));
    }
    return TENFOLD_OK;
}

tenfold_status variable_read(pool *owner, const variable_set *set, const variable *v, const box *place, items *result) {
    TRY(items_create(owner, v->item_bytes, place, result));
    if (box_size(place) == 0) return TENFOLD_OK;
    tenfold_status status = status_about(v->name, set->read(owner, set, v, result));
    return set->name ? status_about(set->name, status) : status;
}
