#include "description/companions.h"

#include <string.h>

#include "base/json.h"
#include "description/units.h"

tenfold_status companion_values(pool *owner, const json_t *companion, const char **type, items *result) {
    const json_t *shape = json_object_get(companion, "shape");
    size_t order = json_array_size(shape);
    if (order > MAX_ORDER || order != json_array_size(json_object_get(companion, "dimensions"))) return MALFORMED();
    box whole = {(int)max64(1, (int64_t)order), .extent = {1}};
    for (size_t n = 0; n < order; n++) whole.extent[n] = max64(0, json_integer_value(json_array_get(shape, n)));
    TRY(items_of_json(owner, json_object_get(companion, "values"), type, result));
    if (order == 0 && box_size(&result->box) == 0 &&
        result->item_bytes == 1) /* a letter of 0, as a grid mapping often is */
        *result = (items){whole, 1, ""};
    if (box_size(&result->box) != box_size(&whole) || !encoding_of_type(*type).kind) return MALFORMED();
    result->box = whole;
    return TENFOLD_OK;
}

/* The place of a dimension among its own, or NO_MODE. `name` may be NULL. */
static int companion_mode(const json_t *companion, const char *name) {
    const json_t *dimensions = json_object_get(companion, "dimensions");
    for (size_t n = 0; name && n < json_array_size(dimensions); n++) {
        const char *own = json_string_value(json_array_get(dimensions, n));
        if (own && strcmp(own, name) == 0) return (int)n;
    }
    return NO_MODE;
}

/* A copy with other values, and without the dimensions whose bits are set. */
static tenfold_status put_changed(json_t *to, const char *name, const json_t *companion, const char *type,
                                  const items *values, unsigned dropped) {
    const json_t *dimensions = json_object_get(companion, "dimensions");
    json_t *changed = json_of_members(companion);
    TRY(json_put_in(to, "companions", name, changed));
    TRY(json_put(changed, "dimensions", json_array()));
    TRY(json_put(changed, "shape", json_array()));
    for (size_t n = 0; n < json_array_size(dimensions); n++) {
        if (dropped >> n & 1U) continue;
        TRY(json_push_to(changed, "dimensions", json_incref(json_array_get(dimensions, n))));
        TRY(json_push_to(changed, "shape", json_integer(values->box.extent[n])));
    }
    return json_put(changed, "values", json_of_items(type, values));
}

static tenfold_status slice_companion(described x, const slice *part, const char *name, const json_t *companion,
                                      json_t *to) {
    SCOPED_POOL(scratch);
    const char *type = NULL;
    unsigned dropped = 0;
    items whole;
    items values;
    TRY(companion_values(&scratch, companion, &type, &whole));
    selection kept = selection_of_all(whole.box.order, whole.box.extent);
    for (int n = 0; n < x.order; n++) {
        int own = companion_mode(companion, json_text_at(description_mode(x.description, n), "name"));
        if (own == NO_MODE) continue;
        if (whole.box.extent[own] != x.shape[n]) return TENFOLD_OK; /* as after a fit of new samples */
        kept.picks[own].indices = part->ranges[n];
        dropped |= (unsigned)part->dropped[n] << own;
    }
    box place = selection_within(&kept, &whole.box);
    TRY(items_create(&scratch, whole.item_bytes, &place, &values));
    items_select(&values, &kept, &whole);
    return put_changed(to, name, companion, type, &values, dropped);
}

tenfold_status companions_slice(described x, const slice *part, json_t *to) {
    const char *name = NULL;
    json_t *companion = NULL;
    json_object_foreach(json_object_get(x.description, "companions"), name, companion)
        TRY(status_about(name, slice_companion(x, part, name, companion, to)));
    return TENFOLD_OK;
}

static json_t *checksum_of(const json_t *companion) {
    SCOPED_POOL(scratch);
    char *text = NULL;
    if (json_to_text(&scratch, json_object_get(companion, "values"), &text) != TENFOLD_OK) return NULL;
    return json_pack("{sIsO*}", "checksum", (json_int_t)bytes_checksum(0, (int64_t)strlen(text), text), "attributes",
                     json_object_get(companion, "attributes"));
}

json_t *companions_in_brief(const json_t *description, const char *mode) {
    json_t *brief = json_object();
    const char *name = NULL;
    json_t *companion = NULL;
    json_object_foreach(json_object_get(description, "companions"), name, companion) {
        bool goes_on = companion_mode(companion, mode) != NO_MODE;
        if (json_object_set_new(brief, name, goes_on ? json_incref(companion) : checksum_of(companion)) == 0) continue;
        json_decref(brief);
        return NULL;
    }
    return brief;
}

static json_t *companion_in(const json_t *briefs, int64_t piece, const char *name) {
    return json_object_get(json_object_get(json_array_get(briefs, (size_t)piece), "companions"), name);
}

/* Times that count from another date in each piece are brought to those of the joined mode. */
static void bring_to_units(const json_t *companion, const json_t *mode, encoding stored, const items *values,
                           double *wide) {
    conversion from = {1, 0};
    conversion to = {1, 0};
    if (!mode_to_instants(companion, &from) || !mode_to_instants(mode, &to)) from = to = (conversion){1, 0};
    for (int64_t i = 0; i < box_size(&values->box); i++)
        wide[i] = (double)((from.scale * encoding_get(stored, values->data, i) + (from.offset - to.offset)) / to.scale);
}

/* Of numbers, whose first mode it is. They become doubles. */
static tenfold_status concatenate(const json_t *briefs, const int64_t *sequence, const json_t *mode, const char *name,
                                  json_t *whole) {
    SCOPED_POOL(scratch);
    byte_writer all = {.memory = &scratch};
    const json_t *first = companion_in(briefs, 0, name);
    const json_t *counted_as = json_is_true(json_object_get(first, "is_bound")) ? mode : first;
    items joined = {.item_bytes = sizeof(double)};
    for (size_t i = 0; i < json_array_size(briefs); i++) {
        const json_t *own = companion_in(briefs, sequence[i], name);
        const char *type = NULL;
        double *wide = NULL;
        items values;
        if (companion_mode(own, json_text_at(mode, "name")) != 0) return TENFOLD_OK;
        TRY(companion_values(&scratch, own, &type, &values));
        if (!encoding_is_number(encoding_of_type(type))) return TENFOLD_OK;
        TRY(POOL_NEW(&scratch, box_size(&values.box), &wide));
        bring_to_units(own, counted_as, encoding_of_type(type), &values, wide);
        TRY(put_bytes(&all, box_size(&values.box) * joined.item_bytes, wide));
        values.box.extent[0] += joined.box.extent[0];
        joined.box = values.box;
    }
    joined.data = all.data;
    if (all.count != items_room(&joined)) return TENFOLD_OK;
    TRY(put_changed(whole, name, first, "float64", &joined, 0));
    json_t *result = json_object_get(json_object_get(whole, "companions"), name);
    if (!mode_counts_from_date(first) || !mode_counts_from_date(counted_as)) return TENFOLD_OK;
    TRY(json_put(result, "attributes", json_of_members(json_object_get(first, "attributes"))));
    return json_put(json_object_get(result, "attributes"), "units", json_string(attribute_text(counted_as, "units")));
}

tenfold_status companions_join(const json_t *first, const json_t *briefs, const int64_t *sequence, const json_t *mode,
                               json_t *whole) {
    const char *name = NULL;
    json_t *companion = NULL;
    json_object_foreach(json_object_get(first, "companions"), name, companion) {
        bool is_shared = true;
        for (size_t i = 1; i < json_array_size(briefs); i++)
            is_shared &= json_equal(companion_in(briefs, 0, name), companion_in(briefs, (int64_t)i, name));
        if (json_array_size(briefs) > 1 && companion_mode(companion, json_text_at(mode, "name")) != NO_MODE) {
            TRY(concatenate(briefs, sequence, mode, name, whole));
        } else if (is_shared) {
            TRY(json_put_in(whole, "companions", name, json_incref(companion)));
        }
    }
    return TENFOLD_OK;
}
