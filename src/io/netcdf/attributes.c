#include "io/netcdf/attributes.h"

#include <math.h>

#include "io/format.h"

tenfold_status netcdf_read_text(pool *owner, netcdf_variable of, const char *name, char **text) {
    nc_type type = NC_NAT;
    size_t length = 0;
    char *string = NULL;
    if (nc_inq_att(of.group, of.number, name, &type, &length) != NC_NOERR) return TENFOLD_OK;
    if (type == NC_CHAR) {
        TRY(POOL_NEW(owner, (int64_t)length + 1, text));
        return netcdf_check(nc_get_att_text(of.group, of.number, name, *text));
    }
    if (type != NC_STRING || length != 1) return TENFOLD_OK;
    TRY(netcdf_check(nc_get_att_string(of.group, of.number, name, &string)));
    tenfold_status status = pool_format(owner, text, "%s", string ? string : "");
    nc_free_string(1, &string);
    return status;
}

tenfold_status netcdf_read_numbers(const packed_variable *of, const char *name, attribute *result) {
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
    result->is_real = stored.kind == 'f';
    result->is_single = type == NC_FLOAT;
    return TENFOLD_OK;
}

static bool can_hold(encoding stored, double value) {
    if (stored.kind == 'f') return stored.bytes == sizeof(double) || isnan(value) || (float)value == value;
    double span = ldexp(1, 8 * (int)stored.bytes);
    double least = stored.kind == 'i' ? -span / 2 : 0;
    return value == floor(value) && value >= least && value <= least + span - 1;
}

bool attribute_is_storable(const packed_variable *of, const attribute *numbers) {
    bool is_storable = numbers->has_numbers;
    for (size_t i = 0; is_storable && i < numbers->count; i++) is_storable = can_hold(of->stored, numbers->values[i]);
    return is_storable;
}

void note_unstorable(const packed_variable *of, const char *name) {
    array_set_note(of->array, "the %s of %.60s is not applied, since the variable's type cannot hold it exactly", name,
                   of->array->name);
}
