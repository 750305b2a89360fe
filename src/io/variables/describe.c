#include "io/variables/describe.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "io/variables/conventions.h"

enum { MOST_LABELS = 1 << 20 }; /* of a coordinate or a companion, since every process holds them, as JSON */

/* Units in another encoding than UTF-8 must still be compared. */
static json_t *json_of_attribute(json_t *typed) {
    SCOPED_POOL(scratch);
    const char *type = json_text_at(typed, "type");
    char *text = NULL;
    items letters;
    if (typed_text(typed)) return json_string(typed_text(typed));
    if (encoding_of_type(type).kind != 'S') return json_incref(typed);
    if (items_of_json(&scratch, typed, &type, &letters) != TENFOLD_OK) return NULL;
    if (pool_format(&scratch, &text, "%.*s", (int)box_size(&letters.box), (char *)letters.data) != TENFOLD_OK)
        return NULL;
    return json_of_text(text);
}

/* A model's values are not packed, and have a range of their own. The types that a file defines stay behind. */
static tenfold_status add_attributes(const json_t *entry, bool is_stored, json_t *to) {
    const char *name = NULL;
    json_t *typed = NULL;
    json_object_foreach(json_object_get(entry, "attributes"), name, typed) {
        bool is_of_storage = text_has_word(packing_attributes, name) || text_has_word("actual_range _Encoding", name);
        bool is_plain = json_is_string(typed) || encoding_of_type(json_text_at(typed, "type")).kind;
        if (is_plain && (is_stored || !is_of_storage))
            TRY(json_put_in(to, "attributes", name, json_of_attribute(typed)));
    }
    return TENFOLD_OK;
}

/* Whether a variable could label a dimension, or for NULL be a scalar. Classic files keep texts as rows of letters. */
static bool find_labels(const variable_set *set, const char *name, const char *dimension, variable *result) {
    if (!name || schema_variable(set->schema, name, result) != TENFOLD_OK || !result->stored.kind) return false;
    if (!dimension) return result->dimension_count == 0;
    return variable_mode_of(result, dimension) == 0 && result->dimension_count <= 1 + (result->stored.kind == 'S') &&
           result->whole.extent[0] <= MOST_LABELS;
}

/* C pads rows of letters with zeros, and Fortran with blanks. */
static tenfold_status add_texts(const items *raw, json_t *mode) {
    int64_t count = raw->box.extent[0];
    for (int64_t i = 0; i < count; i++) {
        SCOPED_POOL(scratch);
        int64_t letters = box_size(&raw->box) / count;
        bool is_row = raw->item_bytes != VARYING_BYTES;
        byte_reader own =
            is_row ? (byte_reader){(uint8_t *)raw->data + i * letters, letters} : ((byte_reader *)raw->data)[i];
        char *text = NULL;
        TRY(pool_format(&scratch, &text, "%.*s", (int)own.left, own.left ? (const char *)own.data : ""));
        TRY(json_push_to(mode, "labels", json_of_text(is_row ? text_trim(text) : text)));
    }
    return TENFOLD_OK;
}

/* Times in nanoseconds and stations' numbers have more digits than a double. */
static json_t *json_of_whole(encoding stored, const int64_t *raw, int64_t i, double value) {
    if (isnan(value)) return json_null();
    if (stored.bytes < 8) return json_integer((int64_t)value);
    return stored.kind == 'u' && raw[i] < 0 ? json_sprintf("%llu", (unsigned long long)raw[i]) : json_integer(raw[i]);
}

static tenfold_status add_numbers(const variable *v, const items *raw, json_t *mode) {
    SCOPED_POOL(scratch);
    int64_t count = box_size(&raw->box);
    packing rules;
    double *values = NULL;
    TRY(POOL_NEW(&scratch, count, &values));
    TRY(variable_packing(v, &(array_header){0}, &rules));
    encoding_widen(v->stored, count, raw->data, values);
    packing_undo(&rules, count, values);
    bool is_whole = v->stored.kind != 'f' && !packing_scales(&rules);
    for (int64_t i = 0; i < count; i++)
        TRY(json_push_to(mode, "labels",
                         is_whole ? json_of_whole(v->stored, raw->data, i, values[i]) : json_of_real(values[i])));
    bool is_single = encoding_dtype(v->stored) == TENFOLD_FLOAT32 && !packing_scales(&rules);
    return is_single ? json_put(mode, "dtype", json_string("float32")) : TENFOLD_OK;
}

static tenfold_status add_coordinate(const variable_set *set, const variable *v, json_t *mode) {
    SCOPED_POOL(scratch);
    items raw;
    TRY(add_attributes(v->entry, false, mode));
    TRY(json_put(mode, "labels", json_array()));
    TRY(variable_read(&scratch, set, v, &v->whole, &raw));
    return encoding_is_number(v->stored) ? add_numbers(v, &raw, mode) : add_texts(&raw, mode);
}

/* The tensor's variable, and the names in its attribute "coordinates". */
typedef struct subject {
    const variable_set *set;
    variable v;
    const char *listed;
} subject;

static bool find_listed(const subject *of, const char *word, const char *dimension, variable *result) {
    return find_labels(of->set, schema_resolve(of->set->schema, of->v.name, word), dimension, result);
}

/* The CF conventions name stations and profiles by a variable with a `cf_role`, or by texts among the `coordinates`. */
static bool find_names(const subject *of, const char *dimension, variable *result) {
    const char *name = NULL;
    json_t *entry = NULL;
    for (int needs_role = 1; needs_role >= 0; needs_role--)
        json_object_foreach(json_object_get(of->set->schema, "variables"), name, entry) {
            bool is_candidate = needs_role ? json_object_get(json_object_get(entry, "attributes"), "cf_role") != NULL
                                           : text_has_word(of->listed, last_name_of(name));
            if (is_candidate && find_labels(of->set, name, dimension, result) &&
                (needs_role || !encoding_is_number(result->stored)))
                return true;
        }
    return false;
}

/* Stations may be known only by a number or a latitude among the `coordinates`. */
static tenfold_status add_auxiliary(const subject *of, const char *dimension, json_t *mode) {
    SCOPED_POOL(scratch);
    char *names = NULL;
    TRY(pool_format(&scratch, &names, "%s", of->listed));
    while (names) {
        const char *name = strsep(&names, " ");
        variable found;
        if (!find_listed(of, name, dimension, &found)) continue;
        TRY(json_put(mode, "auxiliary", json_pack("{so}", "name", json_of_text(name))));
        return add_coordinate(of->set, &found, json_object_get(mode, "auxiliary"));
    }
    return TENFOLD_OK;
}

static tenfold_status describe_dimension(const subject *of, const char *dimension, json_t *mode) {
    variable labels;
    TRY(json_put(mode, "name", json_of_text(last_name_of(dimension))));
    if (json_object_get(schema_entry(of->set->schema, "dimensions", dimension), "is_record"))
        TRY(json_put(mode, "is_record", json_true()));
    bool has_labels =
        find_listed(of, last_name_of(dimension), dimension, &labels) || find_names(of, dimension, &labels);
    return has_labels ? add_coordinate(of->set, &labels, mode) : add_auxiliary(of, dimension, mode);
}

/* A file of one time step may have its time as a scalar, and not list it. */
static tenfold_status describe_scalars(const subject *of, json_t *description) {
    static const char *const times[] = {"time", "Time", "TIME", "t"};
    SCOPED_POOL(scratch);
    char *names = NULL;
    TRY(pool_format(&scratch, &names, "%s", of->listed));
    for (int i = 0; i < COUNT_OF(times); i++)
        if (!text_has_word(of->listed, times[i])) TRY(pool_format(&scratch, &names, "%s %s", names, times[i]));
    while (names) {
        const char *name = strsep(&names, " ");
        variable scalar;
        if (!find_listed(of, name, NULL, &scalar)) continue;
        json_t *mode = json_pack("{so}", "name", json_of_text(name));
        TRY(json_push_to(description, "scalars", mode));
        TRY(add_coordinate(of->set, &scalar, mode));
    }
    return TENFOLD_OK;
}

/* `bounded` is the coordinate whose bound it is, or NULL. */
static tenfold_status add_companion(const variable_set *set, const variable *v, const json_t *bounded,
                                    json_t *description) {
    static const char *const inherited[] = {"units", "calendar"};
    SCOPED_POOL(scratch);
    json_t *companion = json_pack("{s[]s[]}", "dimensions", "shape");
    items values;
    TRY(json_put_in(description, "companions", last_name_of(v->name), companion));
    for (int n = 0; n < v->dimension_count; n++) {
        TRY(json_push_to(companion, "dimensions", json_of_text(last_name_of(variable_dimension(v, n)))));
        TRY(json_push_to(companion, "shape", json_integer(v->whole.extent[n])));
    }
    TRY(add_attributes(v->entry, true, companion));
    for (int i = 0; i < COUNT_OF(inherited) && !attribute_text(v->entry, "units"); i++)
        if (attribute_text(bounded, inherited[i]))
            TRY(json_put_in(companion, "attributes", inherited[i], json_string(attribute_text(bounded, inherited[i]))));
    if (bounded) TRY(json_put(companion, "is_bound", json_true()));
    TRY(variable_read(&scratch, set, v, &v->whole, &values));
    return json_put(companion, "values", json_of_items(v->type, &values));
}

/* The modes and the scalars have their own labels. Rows of letters label a mode, or else stay behind. */
static tenfold_status describe_companions(const subject *of, json_t *description) {
    SCOPED_POOL(scratch);
    const json_t *schema = of->set->schema;
    const char *name = NULL;
    json_t *bounded = NULL;
    json_t *found = NULL;
    TRY(json_own(&scratch, json_object(), &found));
    TRY(schema_add_companions(schema, of->v.name, found));
    json_object_foreach(found, name, bounded) {
        variable v;
        if (schema_variable(schema, name, &v) != TENFOLD_OK || v.entry == of->v.entry) continue;
        bool is_label = variable_mode_of(&of->v, name) != NO_MODE ||
                        (v.dimension_count == 0 && text_has_word(of->listed, last_name_of(name)));
        bool is_letters = v.stored.kind == 'S' && v.dimension_count > 0;
        if (is_label || is_letters || !encoding_of_type(v.type).kind || box_size(&v.whole) > MOST_LABELS) continue;
        TRY(add_companion(of->set, &v, schema_entry(schema, "variables", json_string_value(bounded)), description));
    }
    return TENFOLD_OK;
}

static subject subject_of(const variable_set *set, const variable *v) {
    const char *listed = attribute_text(v->entry, "coordinates");
    return (subject){set, *v, listed ? listed : ""};
}

tenfold_status variable_describe_modes(const variable_set *set, const variable *v, json_t *description) {
    subject of = subject_of(set, v);
    for (int n = 0; n < v->dimension_count; n++) {
        json_t *mode = json_object();
        TRY(json_push_to(description, "modes", mode));
        TRY(describe_dimension(&of, variable_dimension(v, n), mode));
    }
    return TENFOLD_OK;
}

tenfold_status variable_describe(const variable_set *set, const char *name, json_t *description) {
    variable v;
    TRY(schema_variable(set->schema, name, &v));
    subject of = subject_of(set, &v);
    TRY(status_about(name, variable_check_valid_range(set, &v)));
    TRY(add_attributes(schema_entry(set->schema, "groups", ""), false, description));
    TRY(add_attributes(v.entry, false, description_variable(description, 0)));
    TRY(describe_scalars(&of, description));
    TRY(variable_describe_modes(set, &v, description));
    return describe_companions(&of, description);
}
