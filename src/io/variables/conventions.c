#include "io/variables/conventions.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "io/format.h"
#include "io/variables/valid_range.h"

const char packing_attributes[] =
    "_FillValue missing_value scale_factor add_offset _Unsigned valid_range valid_min valid_max";

/* One that is compared with the stored values counts only if their type can hold it. */
static tenfold_status read_comparable(const packed_variable *of, const char *name, attribute *result) {
    TRY(attribute_numbers(of, name, result));
    if (result->count == 0 || attribute_is_storable(of, result)) return TENFOLD_OK;
    note_unstorable(of, name);
    result->count = 0;
    return TENFOLD_OK;
}

static double wrap_of(const packed_variable *of) {
    const char *is_unsigned = attribute_text(of->entry, "_Unsigned");
    bool wraps = of->stored.kind == 'i' && is_unsigned && strcasecmp(is_unsigned, "true") == 0;
    return wraps ? ldexp(1, 8 * (int)of->stored.bytes) : 0;
}

/* NetCDF's own: 15 × 2¹¹⁹ for real numbers, and for whole ones the last or the next to last of their range. */
static double default_fill(encoding stored) {
    double span = ldexp(1, 8 * (int)stored.bytes);
    return stored.kind == 'f' ? 0xfp119 : stored.kind == 'i' ? 1 - span / 2 : span - 1;
}

/* The default fill value is an ordinary number among bytes that are never filled, and among unsigned numbers. */
static tenfold_status read_marks(const packed_variable *of, packing *rules) {
    attribute marks;
    bool is_never_filled = json_is_true(json_object_get(of->entry, "is_never_filled"));
    TRY(read_comparable(of, "missing_value", &marks));
    for (size_t i = 0; i < marks.count; i++) TRY(packing_add_mark(rules, marks.values[i]));
    TRY(read_comparable(of, "_FillValue", &marks));
    if (marks.count > 0) return packing_add_mark(rules, marks.values[0]);
    if (rules->wrap != 0 || (is_never_filled && of->stored.bytes == 1)) return TENFOLD_OK;
    return packing_add_mark(rules, default_fill(of->stored));
}

/* `is_single` says whether single precision holds the operand, and then whether the result is rounded to it. */
static tenfold_status read_operand(const packed_variable *of, const char *name, double *value, bool *is_single) {
    attribute operand;
    TRY(attribute_numbers(of, name, &operand));
    if (operand.count == 0) return TENFOLD_OK;
    if (operand.count > 1 || !operand.has_numbers) {
        array_set_flaw(of->array, "has a %s that is not one real number", name);
        return TENFOLD_OK;
    }
    *is_single &= operand.is_single || of->stored.kind == 'f';
    *value = *is_single ? (float)operand.values[0] : operand.values[0];
    return TENFOLD_OK;
}

static tenfold_status read_rules(const packed_variable *of, packing *rules, packing *rival) {
    *rules = packing_none();
    rules->wrap = wrap_of(of);
    TRY(read_marks(of, rules));
    rules->product_is_single = of->stored.bytes <= 2 || encoding_dtype(of->stored) == TENFOLD_FLOAT32;
    TRY(read_operand(of, "scale_factor", &rules->scale, &rules->product_is_single));
    rules->sum_is_single = rules->product_is_single;
    TRY(read_operand(of, "add_offset", &rules->offset, &rules->sum_is_single));
    return valid_range_read(of, rules, rival);
}

tenfold_status variable_packing(const variable *v, array_header *array, packing *rules) {
    return read_rules(&(packed_variable){v->entry, v->stored, array}, rules, &(packing){0});
}

tenfold_status variable_check_valid_range(const variable_set *set, const variable *v) {
    packing rules;
    packing rival;
    TRY(read_rules(&(packed_variable){v->entry, v->stored, &(array_header){.order = 0}}, &rules, &rival));
    return valid_range_check(set, v, &rules, &rival);
}

tenfold_status variable_header(const variable *v, array_header *array) {
    array->order = v->whole.order;
    memcpy(array->shape, v->whole.extent, sizeof array->shape);
    if (!encoding_is_number(v->stored)) {
        array_set_flaw(array, "holds %s, not plain numbers", v->stored.kind ? "text" : "records or lists");
        array->may_hide_tensor = !v->stored.kind;
        return TENFOLD_OK;
    }
    array->type = encoding_dtype(v->stored);
    return variable_packing(v, array, &(packing){0});
}
