#include "io/netcdf/conventions.h"

#include <math.h>
#include <strings.h>

#include "io/netcdf/netcdf.h"
#include "io/netcdf/valid_range.h"

/* One that is compared with the stored values counts only if their type can hold it. */
static tenfold_status read_comparable(const packed_variable *of, const char *name, attribute *result) {
    TRY(netcdf_read_numbers(of, name, result));
    if (result->count == 0 || attribute_is_storable(of, result)) return TENFOLD_OK;
    note_unstorable(of, name);
    result->count = 0;
    return TENFOLD_OK;
}

static tenfold_status read_wrap(const packed_variable *of, packing *rules) {
    SCOPED_POOL(scratch);
    char *is_unsigned = "";
    if (of->stored.kind == 'i') TRY(netcdf_read_text(&scratch, of->variable, "_Unsigned", &is_unsigned));
    if (strcasecmp(is_unsigned, "true") == 0) rules->wrap = ldexp(1, 8 * (int)of->stored.bytes);
    return TENFOLD_OK;
}

static double default_fill(encoding stored) {
    if (stored.kind == 'f') return stored.bytes == sizeof(float) ? NC_FILL_FLOAT : NC_FILL_DOUBLE;
    if (stored.bytes == 1) return stored.kind == 'i' ? NC_FILL_BYTE : NC_FILL_UBYTE;
    if (stored.bytes == 2) return stored.kind == 'i' ? NC_FILL_SHORT : NC_FILL_USHORT;
    if (stored.bytes == 4) return stored.kind == 'i' ? (double)NC_FILL_INT : (double)NC_FILL_UINT;
    return stored.kind == 'i' ? (double)NC_FILL_INT64 : (double)NC_FILL_UINT64;
}

/* The default fill value is an ordinary number among bytes that are never filled, and among unsigned numbers. */
static tenfold_status read_marks(const packed_variable *of, packing *rules) {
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

/* `is_single` says whether single precision holds the operand, and then whether the result is rounded to it. */
static tenfold_status read_operand(const packed_variable *of, const char *name, double *value, bool *is_single) {
    attribute operand;
    TRY(netcdf_read_numbers(of, name, &operand));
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
    TRY(read_wrap(of, rules));
    TRY(read_marks(of, rules));
    rules->product_is_single = of->stored.bytes <= 2 || encoding_dtype(of->stored) == TENFOLD_FLOAT32;
    TRY(read_operand(of, "scale_factor", &rules->scale, &rules->product_is_single));
    rules->sum_is_single = rules->product_is_single;
    TRY(read_operand(of, "add_offset", &rules->offset, &rules->sum_is_single));
    return valid_range_read(of, rules, rival);
}

tenfold_status netcdf_read_packing(netcdf_variable of, encoding stored, array_header *array, packing *rules) {
    return read_rules(&(packed_variable){of, stored, array}, rules, &(packing){0});
}

tenfold_status netcdf_check_valid_range(netcdf_variable of, const array_header *array) {
    array_header header = *array;
    nc_type type = NC_NAT;
    packing rules;
    packing rival;
    TRY(netcdf_check(nc_inq_vartype(of.group, of.number, &type)));
    packed_variable variable = {of, netcdf_encoding(of.group, type), &header};
    TRY(read_rules(&variable, &rules, &rival));
    return valid_range_check(&variable, &rules, &rival);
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
