#include "io/variables/convert.h"

#include <math.h>
#include <string.h>

#include "io/variables/conventions.h"

tenfold_status conversion_between(const variable *from, const variable *to, conversion units,
                                  variable_conversion *result) {
    *result = (variable_conversion){from->stored, to->stored, .units = units, .is_copy = true};
    if (!encoding_is_number(from->stored)) return TENFOLD_OK;
    TRY(variable_packing(from, &(array_header){0}, &result->from_rules));
    TRY(variable_packing(to, &(array_header){0}, &result->to_rules));
    result->has_fill_value = schema_entry(to->entry, "attributes", "_FillValue");
    result->is_copy = strcmp(from->type, to->type) == 0 && packings_equal(&result->from_rules, &result->to_rules) &&
                      units.scale == 1 && units.offset == 0;
    return TENFOLD_OK;
}

bool conversion_keeps_digits(const variable_conversion *by) {
    bool is_plain = !packing_scales(&by->from_rules) && !packing_scales(&by->to_rules) && by->units.scale == 1 &&
                    by->units.offset == 0;
    bool has_range = isfinite(by->to_rules.least) || isfinite(by->to_rules.most);
    return by->is_copy ||
           (is_plain && !has_range && by->from.kind == 'f' && by->to.kind == 'f' && by->from.bytes <= by->to.bytes);
}

/* A time in nanoseconds has more digits than a double. */
static long double value_at(const variable_conversion *by, const items *from, int64_t i) {
    long double stored = encoding_get(by->from, from->data, i);
    double value = (double)stored;
    packing_undo(&by->from_rules, 1, &value);
    return by->units.scale * (value == (double)stored ? stored : value) + by->units.offset;
}

bool convert_items(const variable_conversion *by, const items *from, const items *to) {
    bool is_exact = !packing_scales(&by->to_rules) && by->to_rules.wrap == 0;
    bool holds_any = by->to.kind == 'f' && by->to.bytes == sizeof(double);
    for (int64_t i = 0, count = box_size(&from->box); i < count; i++) {
        long double value = value_at(by, from, i);
        double read_back = (double)value;
        packing_undo(&by->to_rules, 1, &read_back);
        bool fits = (holds_any || encoding_holds(by->to, value)) && !isnan(read_back) == !isnan(value);
        if (isnan(value) && by->to_rules.mark_count > 0 && by->has_fill_value)
            value = by->to_rules.marks[by->to_rules.mark_count - 1];
        encoding_set(by->to, fits ? value : 0, to->data, i);
        is_exact &= fits;
    }
    return is_exact;
}

json_t *entry_unpacked(const json_t *entry) {
    json_t *result = json_pack("{sssOs{so}}", "type", "float64", "dimensions", json_object_get(entry, "dimensions"),
                               "attributes", "_FillValue", json_of_number("float64", NAN));
    const char *name = NULL;
    json_t *typed = NULL;
    json_object_foreach(json_object_get(entry, "attributes"), name, typed) {
        if (text_has_word(packing_attributes, name) ||
            json_object_set(json_object_get(result, "attributes"), name, typed) == 0)
            continue;
        json_decref(result);
        return NULL;
    }
    return result;
}
