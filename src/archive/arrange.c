#include "archive/arrange.h"

#include <string.h>
#include <strings.h>

#include "base/json.h"
#include "description/units.h"

static void keep_keys(json_t *object, const json_t *kept) {
    const char *name = NULL;
    json_t *entry = NULL;
    void *next = NULL;
    json_object_foreach_safe(object, next, name, entry) if (!json_object_get(kept, name)) json_object_del(object, name);
}

tenfold_status schema_keep_variables(json_t *schema, const char *list) {
    SCOPED_POOL(scratch);
    char *names = NULL;
    json_t *kept = NULL;
    json_t *dimensions = NULL;
    const char *name = NULL;
    json_t *entry = NULL;
    TRY(json_own(&scratch, json_object(), &kept));
    TRY(json_own(&scratch, json_object(), &dimensions));
    TRY(pool_format(&scratch, &names, "%s", list));
    while (names) {
        variable v;
        TRY(schema_variable(schema, text_trim(strsep(&names, ",")), &v));
        TRY(schema_add_companions(schema, v.name, kept));
        TRY(json_put(kept, v.name, json_null()));
    }
    keep_keys(json_object_get(schema, "variables"), kept);
    json_object_foreach(json_object_get(schema, "variables"), name, entry) {
        const json_t *own = json_object_get(entry, "dimensions");
        for (size_t n = 0; n < json_array_size(own); n++)
            if (json_is_string(json_array_get(own, n)))
                TRY(json_put(dimensions, json_string_value(json_array_get(own, n)), json_null()));
    }
    keep_keys(json_object_get(schema, "dimensions"), dimensions);
    return TENFOLD_OK;
}

static bool has_attribute(const json_t *entry, const char *name, const char *value) {
    return attribute_text(entry, name) && strcasecmp(attribute_text(entry, name), value) == 0;
}

/* How surely a variable of numbers is the time, from 0 for not at all. A forecast's reference time counts from a date
 * too. */
static int time_score(const char *name, const json_t *entry) {
    if (!encoding_is_number(encoding_of_type(json_text_at(entry, "type")))) return 0;
    bool is_called_so = strcasecmp(last_name_of(name), "time") == 0 || strcmp(last_name_of(name), "t") == 0 ||
                        has_attribute(entry, "axis", "T") || has_attribute(entry, "standard_name", "time");
    return 2 * is_called_so + mode_counts_from_date(entry);
}

const char *schema_find_clock(const json_t *schema, const char *time) {
    enum { OF_COORDINATE = 4 };
    const char *best = NULL;
    const char *name = NULL;
    json_t *entry = NULL;
    int most = 0;
    json_object_foreach(json_object_get(schema, "variables"), name, entry) {
        const json_t *dimensions = json_object_get(entry, "dimensions");
        const char *first = json_string_value(json_array_get(dimensions, 0));
        if (json_array_size(dimensions) != (time != NULL) || (time && (!first || strcmp(first, time) != 0))) continue;
        int score = time_score(name, entry);
        if (score > 0 && time && strcmp(name, time) == 0) score += OF_COORDINATE;
        best = score > most ? name : best;
        most = score > most ? score : most;
    }
    return best;
}

const char *schema_find_time(const json_t *schema) {
    const char *best = NULL;
    const char *name = NULL;
    json_t *entry = NULL;
    int most = 0;
    json_object_foreach(json_object_get(schema, "dimensions"), name, entry) {
        bool is_time = strcasecmp(last_name_of(name), "time") == 0 ||
                       time_score(name, schema_entry(schema, "variables", name)) > 0;
        int score = 2 * is_time + (json_object_get(entry, "is_record") != NULL);
        best = score > most ? name : best;
        most = score > most ? score : most;
    }
    return best;
}

const char *schema_name_for_steps(const json_t *schema) {
    return schema_find_clock(schema, NULL) ? schema_find_clock(schema, NULL) : "step";
}

static tenfold_status read_without_steps(pool *owner, const variable_set *set, const variable *v, const items *wanted) {
    const variable_set *inner = set->state;
    items plain = *wanted;
    variable own;
    TRY(schema_variable(inner->schema, v->name, &own));
    if (own.dimension_count < v->dimension_count) {
        plain.box = own.whole;
        memcpy(plain.box.start, wanted->box.start + 1, (size_t)own.dimension_count * sizeof *plain.box.start);
        memcpy(plain.box.extent, wanted->box.extent + 1, (size_t)own.dimension_count * sizeof *plain.box.extent);
    }
    return inner->read(owner, inner, &own, &plain);
}

/* Scalar coordinates go on with the steps, as a forecast's lead time does, and so do their bounds. */
static bool is_of_grid(const json_t *schema, const json_t *companions, const char *name) {
    const json_t *entry = schema_entry(schema, "variables", name);
    const char *bounded = json_text_at(companions, name);
    if (bounded)
        return strcmp(bounded, name) != 0 &&
               json_array_size(json_object_get(schema_entry(schema, "variables", bounded), "dimensions")) > 0;
    return json_object_get(companions, name) &&
           (json_array_size(json_object_get(entry, "dimensions")) > 0 || attribute_text(entry, "grid_mapping_name"));
}

tenfold_status set_add_steps(pool *owner, const char *time, variable_set *set) {
    SCOPED_POOL(scratch);
    variable_set *inner = NULL;
    json_t *companions = NULL;
    const char *name = NULL;
    json_t *entry = NULL;
    if (schema_entry(set->schema, "dimensions", time))
        return INVALID("has no time, and a dimension %s; --join names one to go on along", time);
    TRY(POOL_NEW(owner, 1, &inner));
    *inner = *set;
    *set = (variable_set){inner->name, NULL, read_without_steps, inner};
    TRY(json_own(owner, json_deep_copy(inner->schema), &set->schema));
    TRY(json_own(&scratch, json_object(), &companions));
    json_object_foreach(json_object_get(inner->schema, "variables"), name, entry)
        TRY(schema_add_companions(inner->schema, name, companions));
    json_object_foreach(json_object_get(set->schema, "variables"), name, entry) {
        if (is_of_grid(inner->schema, companions, name)) continue;
        if (json_array_insert_new(json_object_get(entry, "dimensions"), 0, json_string(time)) != 0)
            return OUT_OF_MEMORY(" while listing the variables");
    }
    return json_put_in(set->schema, "dimensions", time, json_pack("{sisb}", "length", 1, "is_record", true));
}
