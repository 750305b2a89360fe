/* A variable's dimensions, coordinates and units, as names (tensor/names.h). */
#include <string.h>

#include "base/json.h"
#include "io/netcdf/conventions.h"

enum { MOST_LABELS = 1 << 20 }; /* since every process holds them, as JSON */

static tenfold_status add_text_attribute(netcdf_variable of, const char *name, json_t *attributes) {
    SCOPED_POOL(scratch);
    nc_type type = NC_NAT;
    size_t length = 0;
    char *text = NULL;
    if (nc_inq_att(of.group, of.number, name, &type, &length) != NC_NOERR) return TENFOLD_OK;
    if (type == NC_CHAR) {
        TRY(POOL_NEW(&scratch, (int64_t)length + 1, &text));
        TRY(netcdf_check(nc_get_att_text(of.group, of.number, name, text)));
        return json_put(attributes, name, json_of_text(text));
    }
    if (type != NC_STRING || length != 1) return TENFOLD_OK;
    TRY(netcdf_check(nc_get_att_string(of.group, of.number, name, &text)));
    json_t *value = json_of_text(text ? text : "");
    nc_free_string(1, &text);
    return json_put(attributes, name, value);
}

/* Those of the CF conventions that say what the numbers mean, and that hold for any slice. */
static tenfold_status add_attributes(netcdf_variable of, json_t *description) {
    static const char *const kept[] = {"units", "long_name", "standard_name", "calendar", "axis", "positive"};
    SCOPED_POOL(scratch);
    json_t *attributes = NULL;
    TRY(json_own(&scratch, json_object(), &attributes));
    for (int i = 0; i < COUNT_OF(kept); i++) TRY(add_text_attribute(of, kept[i], attributes));
    return json_object_size(attributes) ? json_put(description, "attributes", json_incref(attributes)) : TENFOLD_OK;
}

static tenfold_status add_strings(netcdf_variable of, size_t length, json_t *labels) {
    SCOPED_POOL(scratch);
    char **texts = NULL;
    tenfold_status status = TENFOLD_OK;
    TRY(pool_zeroed(&scratch, (int64_t)length, sizeof(char *), (void *)&texts));
    TRY(netcdf_check(nc_get_vara_string(of.group, of.number, &(size_t){0}, &length, texts)));
    for (size_t i = 0; i < length && status == TENFOLD_OK; i++)
        status = json_push(labels, json_of_text(texts[i] ? texts[i] : ""));
    nc_free_string(length, texts);
    return status;
}

/* Times in nanoseconds have more digits than a double. */
static tenfold_status add_numbers(netcdf_variable of, encoding stored, size_t length, json_t *mode) {
    SCOPED_POOL(scratch);
    json_t *labels = json_object_get(mode, "labels");
    array_header unused = {0};
    packing rules;
    int64_t *raw = NULL;
    double *values = NULL;
    TRY(POOL_NEW(&scratch, (int64_t)length, &raw));
    TRY(POOL_NEW(&scratch, (int64_t)length, &values));
    TRY(netcdf_read_packing(of, stored, &unused, &rules));
    TRY(netcdf_check(nc_get_vara(of.group, of.number, &(size_t){0}, &length, raw)));
    netcdf_widen(stored, (int64_t)length, raw, values);
    packing_undo(&rules, (int64_t)length, values);
    bool is_whole = stored.kind != 'f' && !packing_scales(&rules) && !(stored.kind == 'u' && stored.bytes == 8);
    for (size_t i = 0; i < length; i++) {
        bool is_integer = is_whole && values[i] == values[i];
        TRY(json_push(labels, is_integer ? json_integer(stored.bytes == 8 ? raw[i] : (int64_t)values[i])
                                         : json_of_real(values[i])));
    }
    bool is_single = encoding_dtype(stored) == TENFOLD_FLOAT32 && !packing_scales(&rules);
    return is_single ? json_put(mode, "dtype", json_string("float32")) : TENFOLD_OK;
}

static tenfold_status add_coordinate(netcdf_variable of, size_t length, json_t *mode) {
    nc_type type = NC_NAT;
    TRY(netcdf_check(nc_inq_vartype(of.group, of.number, &type)));
    encoding stored = netcdf_encoding(of.group, type);
    if (length > MOST_LABELS || !(type == NC_STRING || encoding_is_number(stored))) return TENFOLD_OK;
    TRY(add_attributes(of, mode));
    TRY(json_put(mode, "labels", json_array()));
    return type == NC_STRING ? add_strings(of, length, json_object_get(mode, "labels"))
                             : add_numbers(of, stored, length, mode);
}

/* A variable of that name with just that dimension, or with none for −1, in the group or one around it. */
static bool find_coordinate(int group, const char *name, int dimension, netcdf_variable *result) {
    for (result->group = group;;) {
        int order = 0;
        int own = -1;
        bool exists = nc_inq_varid(result->group, name, &result->number) == NC_NOERR &&
                      nc_inq_varndims(result->group, result->number, &order) == NC_NOERR && order <= 1 &&
                      nc_inq_vardimid(result->group, result->number, &own) == NC_NOERR;
        if (exists && own == dimension) return true;
        if (nc_inq_grp_parent(result->group, &result->group) != NC_NOERR) return false;
    }
}

static tenfold_status describe_dimension(int group, int dimension, json_t *mode) {
    char name[NC_MAX_NAME + 1];
    size_t length = 0;
    bool is_record = false;
    netcdf_variable coordinate;
    TRY(netcdf_check(nc_inq_dim(group, dimension, name, &length)));
    TRY(json_put(mode, "name", json_of_text(name)));
    TRY(netcdf_find_whether_record(group, dimension, &is_record));
    if (is_record) TRY(json_put(mode, "is_record", json_true()));
    return find_coordinate(group, name, dimension, &coordinate) ? add_coordinate(coordinate, length, mode) : TENFOLD_OK;
}

/* A file of one time step may have its time as a scalar. */
static tenfold_status describe_time(int group, json_t *description) {
    static const char *const spellings[] = {"time", "Time", "TIME", "t"};
    netcdf_variable time;
    for (int i = 0; i < COUNT_OF(spellings); i++) {
        if (!find_coordinate(group, spellings[i], -1, &time)) continue;
        TRY(json_put(description, "time", json_pack("{sssb}", "name", spellings[i], "is_record", true)));
        return add_coordinate(time, 1, json_object_get(description, "time"));
    }
    return TENFOLD_OK;
}

tenfold_status netcdf_describe(const archive *file, const array_header *array, json_t *description) {
    int order = 0;
    int dimensions[MAX_ORDER];
    netcdf_variable of;
    TRY(netcdf_check(netcdf_find_variable(netcdf_root_of(file), array->name, &of)));
    TRY(add_attributes(of, description));
    TRY(describe_time(of.group, description));
    TRY(netcdf_check(nc_inq_varndims(of.group, of.number, &order)));
    if (order != array->order) return TENFOLD_OK; /* a scalar */
    TRY(netcdf_check(nc_inq_vardimid(of.group, of.number, dimensions)));
    TRY(json_put(description, "modes", json_array()));
    for (int n = 0; n < order; n++) {
        json_t *mode = json_object();
        TRY(json_push(json_object_get(description, "modes"), mode));
        TRY(describe_dimension(of.group, dimensions[n], mode));
    }
    return TENFOLD_OK;
}
