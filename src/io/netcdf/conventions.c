#include "io/netcdf/conventions.h"

#include <math.h>
#include <strings.h>

#include "io/netcdf/netcdf.h"

typedef struct described {
    netcdf_variable variable;
    encoding stored;
    array_header *array;
} described;

typedef struct attribute {
    size_t count; /* 0 if it is absent */
    bool has_numbers, is_single;
    double values[MOST_MARKS - 1];
} attribute;

static tenfold_status read_attribute(const described *of, const char *name, attribute *result) {
    nc_type type = NC_NAT;
    double raw[COUNT_OF(result->values)];
    *result = (attribute){0};
    int code = nc_inq_att(of->variable.group, of->variable.number, name, &type, &result->count);
    if (code == NC_ENOTATT) return TENFOLD_OK;
    TRY(netcdf_check(code));
    encoding stored = netcdf_encoding(of->variable.group, type);
    if (!encoding_is_number(stored) || result->count == 0) return TENFOLD_OK;
    if (result->count > COUNT_OF(result->values)) {
        array_set_flaw(of->array, "has more values in %s than the limit of %d", name, COUNT_OF(result->values));
        return TENFOLD_OK;
    }
    TRY(netcdf_check(nc_get_att(of->variable.group, of->variable.number, name, raw)));
    netcdf_widen(stored, (int64_t)result->count, raw, result->values);
    result->has_numbers = true;
    result->is_single = type == NC_FLOAT;
    return TENFOLD_OK;
}

static bool can_hold(encoding stored, double value) {
    if (stored.kind == 'f') return stored.bytes == sizeof(double) || isnan(value) || (float)value == value;
    double span = ldexp(1, 8 * (int)stored.bytes);
    double least = stored.kind == 'i' ? -span / 2 : 0;
    return value == floor(value) && value >= least && value <= least + span - 1;
}

/* One that is compared with the stored values counts only if their type can hold it. */
static tenfold_status read_comparable(const described *of, const char *name, attribute *result) {
    TRY(read_attribute(of, name, result));
    bool applies = result->has_numbers;
    for (size_t i = 0; applies && i < result->count; i++) applies = can_hold(of->stored, result->values[i]);
    if (applies || result->count == 0) return TENFOLD_OK;
    array_set_note(of->array, "the %s of %.60s is not applied, since the variable's type cannot hold it exactly", name,
                   of->array->name);
    result->count = 0;
    return TENFOLD_OK;
}

static bool is_unsigned(const described *of) {
    int group = of->variable.group;
    int number = of->variable.number;
    nc_type type = NC_NAT;
    size_t length = 0;
    char text[16] = "";
    char *string = NULL;
    if (of->stored.kind != 'i' || nc_inq_att(group, number, "_Unsigned", &type, &length) != NC_NOERR) return false;
    if (type == NC_CHAR && length < sizeof text && nc_get_att_text(group, number, "_Unsigned", text) == NC_NOERR)
        return strcasecmp(text, "true") == 0;
    if (type != NC_STRING || length != 1 || nc_get_att_string(group, number, "_Unsigned", &string) != NC_NOERR)
        return false;
    bool is_true = string && strcasecmp(string, "true") == 0;
    nc_free_string(1, &string);
    return is_true;
}

static double default_fill(encoding stored) {
    if (stored.kind == 'f') return stored.bytes == sizeof(float) ? NC_FILL_FLOAT : NC_FILL_DOUBLE;
    if (stored.bytes == 1) return stored.kind == 'i' ? NC_FILL_BYTE : NC_FILL_UBYTE;
    if (stored.bytes == 2) return stored.kind == 'i' ? NC_FILL_SHORT : NC_FILL_USHORT;
    if (stored.bytes == 4) return stored.kind == 'i' ? (double)NC_FILL_INT : (double)NC_FILL_UINT;
    return stored.kind == 'i' ? (double)NC_FILL_INT64 : (double)NC_FILL_UINT64;
}

/* The default fill value is an ordinary number among bytes that are never filled, and among unsigned numbers. */
static tenfold_status read_marks(const described *of, packing *rules) {
    attribute marks;
    int is_never_filled = 0;
    TRY(read_comparable(of, "missing_value", &marks));
    for (size_t i = 0; i < marks.count; i++) TRY(packing_add_mark(rules, marks.values[i]));
    TRY(read_comparable(of, "_FillValue", &marks));
    if (marks.count > 0) return packing_add_mark(rules, marks.values[0]);
    TRY(netcdf_check(nc_inq_var_fill(of->variable.group, of->variable.number, &is_never_filled, NULL)));
    if (rules->wrap != 0 || (is_never_filled && of->stored.bytes == 1)) return TENFOLD_OK;
    return packing_add_mark(rules, default_fill(of->stored));
}

static double unwrapped(const packing *rules, double stored) {
    return stored < 0 ? stored + rules->wrap : stored;
}

static tenfold_status read_valid_range(const described *of, packing *rules) {
    attribute range;
    TRY(read_comparable(of, "valid_range", &range));
    if (range.count == 2) {
        rules->least = unwrapped(rules, range.values[0]);
        rules->most = unwrapped(rules, range.values[1]);
        return TENFOLD_OK;
    }
    TRY(read_comparable(of, "valid_min", &range));
    if (range.count > 0) rules->least = unwrapped(rules, range.values[0]);
    TRY(read_comparable(of, "valid_max", &range));
    if (range.count > 0) rules->most = unwrapped(rules, range.values[0]);
    return TENFOLD_OK;
}

/* `is_single` says whether single precision holds the operand, and then whether the result is rounded to it. */
static tenfold_status read_operand(const described *of, const char *name, double *value, bool *is_single) {
    attribute operand;
    TRY(read_attribute(of, name, &operand));
    if (operand.count == 0) return TENFOLD_OK;
    if (operand.count > 1 || !operand.has_numbers) {
        array_set_flaw(of->array, "has a %s that is not one real number", name);
        return TENFOLD_OK;
    }
    *is_single &= operand.is_single || of->stored.kind == 'f';
    *value = *is_single ? (float)operand.values[0] : operand.values[0];
    return TENFOLD_OK;
}

tenfold_status netcdf_read_packing(netcdf_variable of, encoding stored, array_header *array, packing *rules) {
    described variable = {of, stored, array};
    *rules = packing_none();
    if (is_unsigned(&variable)) rules->wrap = ldexp(1, 8 * (int)stored.bytes);
    TRY(read_marks(&variable, rules));
    TRY(read_valid_range(&variable, rules));
    rules->product_is_single = stored.bytes <= 2 || encoding_dtype(stored) == TENFOLD_FLOAT32;
    TRY(read_operand(&variable, "scale_factor", &rules->scale, &rules->product_is_single));
    rules->sum_is_single = rules->product_is_single;
    return read_operand(&variable, "add_offset", &rules->offset, &rules->sum_is_single);
}

tenfold_status netcdf_replace_packing(const char *path, const char *name, packing *rules) {
    SCOPED_POOL(scratch);
    array_header unused = {0};
    netcdf_variable found;
    nc_type type = NC_NAT;
    int file = -1;
    int code = NC_NOERR;
    TRY(netcdf_open_to_read(&scratch, path, &file, &code));
    if (code != NC_NOERR || netcdf_find_variable(file, name, &found) != NC_NOERR) return TENFOLD_OK;
    TRY(netcdf_check(nc_inq_vartype(found.group, found.number, &type)));
    encoding stored = netcdf_encoding(found.group, type);
    return encoding_is_number(stored) ? netcdf_read_packing(found, stored, &unused, rules) : TENFOLD_OK;
}
