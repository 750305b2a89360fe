/* A variable's dimensions, coordinates and units, as a description. */
#include <math.h>
#include <string.h>

#include "base/json.h"
#include "io/netcdf/attributes.h"
#include "io/netcdf/conventions.h"

enum { MOST_LABELS = 1 << 20 }; /* since every process holds them, as JSON */

/* Those of the CF conventions that say what the numbers mean, and that hold for any slice. */
static tenfold_status add_attributes(netcdf_variable of, json_t *described_thing) {
    static const char *const kept[] = {"units", "long_name", "standard_name", "calendar", "axis", "positive"};
    SCOPED_POOL(scratch);
    json_t *attributes = NULL;
    TRY(json_own(&scratch, json_object(), &attributes));
    for (int i = 0; i < COUNT_OF(kept); i++) {
        char *text = NULL;
        TRY(netcdf_read_text(&scratch, of, kept[i], &text));
        if (text) TRY(json_put(attributes, kept[i], json_of_text(text)));
    }
    return json_object_size(attributes) ? json_put(described_thing, "attributes", json_incref(attributes)) : TENFOLD_OK;
}

/* A variable that could label a dimension, or with none be a scalar. Classic files keep texts as rows of letters. */
typedef struct coordinate {
    netcdf_variable variable;
    nc_type type;
    int dimension; /* -1 for a scalar */
    size_t length, letters;
} coordinate;

static bool inspect_coordinate(netcdf_variable of, coordinate *result) {
    int order = 0;
    int dimensions[2] = {-1, -1};
    *result = (coordinate){of, .dimension = -1, .length = 1, .letters = 1};
    if (nc_inq_var(of.group, of.number, NULL, &result->type, &order, NULL, NULL) != NC_NOERR) return false;
    if (order > 1 + (result->type == NC_CHAR) || nc_inq_vardimid(of.group, of.number, dimensions) != NC_NOERR)
        return false;
    if (result->type == NC_CHAR && order == 2) nc_inq_dimlen(of.group, dimensions[1], &result->letters);
    result->dimension = dimensions[0];
    if (order > 0) nc_inq_dimlen(of.group, result->dimension, &result->length);
    return netcdf_encoding(of.group, result->type).kind && result->length <= MOST_LABELS;
}

/* In the group or one around it. */
static bool find_coordinate(int group, const char *name, int dimension, coordinate *result) {
    netcdf_variable found = {.group = group};
    do {
        if (nc_inq_varid(found.group, name, &found.number) == NC_NOERR && inspect_coordinate(found, result) &&
            result->dimension == dimension)
            return true;
    } while (nc_inq_grp_parent(found.group, &found.group) == NC_NOERR);
    return false;
}

static tenfold_status add_strings(const coordinate *c, json_t *labels) {
    SCOPED_POOL(scratch);
    char **texts = NULL;
    tenfold_status status = TENFOLD_OK;
    TRY(pool_zeroed(&scratch, (int64_t)c->length, sizeof(char *), (void *)&texts));
    TRY(netcdf_check(nc_get_vara_string(c->variable.group, c->variable.number, &(size_t){0}, &c->length, texts)));
    for (size_t i = 0; i < c->length && status == TENFOLD_OK; i++)
        status = json_push(labels, json_of_text(texts[i] ? texts[i] : ""));
    nc_free_string(c->length, texts);
    return status;
}

/* C pads them with zeros, and Fortran with blanks. */
static tenfold_status add_rows_of_letters(const coordinate *c, json_t *labels) {
    SCOPED_POOL(scratch);
    char *rows = NULL;
    char *text = NULL;
    TRY(POOL_NEW(&scratch, size_times((int64_t)c->length, (int64_t)c->letters), &rows));
    TRY(POOL_NEW(&scratch, (int64_t)c->letters + 1, &text));
    TRY(netcdf_check(nc_get_vara_text(c->variable.group, c->variable.number, (size_t[]){0, 0},
                                      (size_t[]){c->length, c->letters}, rows)));
    for (size_t i = 0; i < c->length; i++)
        TRY(json_push(labels, json_of_text(text_trim(memcpy(text, rows + i * c->letters, c->letters)))));
    return TENFOLD_OK;
}

/* Times in nanoseconds and stations' numbers have more digits than a double. */
static json_t *json_of_whole(encoding stored, const int64_t *raw, size_t i, double value) {
    if (isnan(value)) return json_null();
    if (stored.bytes < 8) return json_integer((int64_t)value);
    return stored.kind == 'u' && raw[i] < 0 ? json_sprintf("%llu", (unsigned long long)raw[i]) : json_integer(raw[i]);
}

static tenfold_status add_numbers(const coordinate *c, json_t *mode) {
    SCOPED_POOL(scratch);
    netcdf_variable of = c->variable;
    encoding stored = netcdf_encoding(of.group, c->type);
    array_header unused = {0};
    packing rules;
    int64_t *raw = NULL;
    double *values = NULL;
    TRY(POOL_NEW(&scratch, (int64_t)c->length, &raw));
    TRY(POOL_NEW(&scratch, (int64_t)c->length, &values));
    TRY(netcdf_read_packing(of, stored, &unused, &rules));
    TRY(netcdf_check(nc_get_vara(of.group, of.number, &(size_t){0}, &c->length, raw)));
    netcdf_widen(stored, (int64_t)c->length, raw, values);
    packing_undo(&rules, (int64_t)c->length, values);
    bool is_whole = stored.kind != 'f' && !packing_scales(&rules);
    for (size_t i = 0; i < c->length; i++)
        TRY(json_push_to(mode, "labels",
                         is_whole ? json_of_whole(stored, raw, i, values[i]) : json_of_real(values[i])));
    bool is_single = encoding_dtype(stored) == TENFOLD_FLOAT32 && !packing_scales(&rules);
    return is_single ? json_put(mode, "dtype", json_string("float32")) : TENFOLD_OK;
}

static tenfold_status add_coordinate(const coordinate *c, json_t *mode) {
    TRY(add_attributes(c->variable, mode));
    TRY(json_put(mode, "labels", json_array()));
    if (c->type == NC_CHAR) return add_rows_of_letters(c, json_object_get(mode, "labels"));
    return c->type == NC_STRING ? add_strings(c, json_object_get(mode, "labels")) : add_numbers(c, mode);
}

/* The CF conventions name stations and profiles by a variable with a `cf_role`, or by texts among the `coordinates`. */
static bool find_names(int group, int dimension, const char *listed, coordinate *result) {
    int count = 0;
    nc_inq_nvars(group, &count);
    for (int needs_role = 1; needs_role >= 0; needs_role--)
        for (int number = 0; number < count; number++) {
            char name[NC_MAX_NAME + 1] = "";
            bool has_role = nc_inq_attid(group, number, "cf_role", &(int){0}) == NC_NOERR;
            nc_inq_varname(group, number, name);
            if (!(needs_role ? has_role : text_has_word(listed, name))) continue;
            if (!inspect_coordinate((netcdf_variable){group, number}, result) || result->dimension != dimension)
                continue;
            if (needs_role || result->type == NC_CHAR || result->type == NC_STRING) return true;
        }
    return false;
}

/* Stations may be known only by a number or a latitude among the `coordinates`. */
static tenfold_status add_auxiliary(int group, int dimension, const char *listed, json_t *mode) {
    SCOPED_POOL(scratch);
    char *names = NULL;
    TRY(pool_format(&scratch, &names, "%s", listed));
    while (names) {
        const char *name = strsep(&names, " ");
        coordinate found;
        if (!find_coordinate(group, name, dimension, &found)) continue;
        TRY(json_put(mode, "auxiliary", json_pack("{so}", "name", json_of_text(name))));
        return add_coordinate(&found, json_object_get(mode, "auxiliary"));
    }
    return TENFOLD_OK;
}

static tenfold_status describe_dimension(int group, int dimension, const char *listed, json_t *mode) {
    char name[NC_MAX_NAME + 1];
    bool is_record = false;
    coordinate labels;
    TRY(netcdf_check(nc_inq_dimname(group, dimension, name)));
    TRY(json_put(mode, "name", json_of_text(name)));
    TRY(netcdf_find_whether_record(group, dimension, &is_record));
    if (is_record) TRY(json_put(mode, "is_record", json_true()));
    bool has_labels = find_coordinate(group, name, dimension, &labels) || find_names(group, dimension, listed, &labels);
    return has_labels ? add_coordinate(&labels, mode) : add_auxiliary(group, dimension, listed, mode);
}

/* A file of one time step may have its time as a scalar, and not list it. */
static tenfold_status describe_scalars(int group, const char *listed, json_t *description) {
    static const char *const times[] = {"time", "Time", "TIME", "t"};
    SCOPED_POOL(scratch);
    char *names = NULL;
    TRY(pool_format(&scratch, &names, "%s", listed));
    for (int i = 0; i < COUNT_OF(times); i++)
        if (!text_has_word(listed, times[i])) TRY(pool_format(&scratch, &names, "%s %s", names, times[i]));
    while (names) {
        const char *name = strsep(&names, " ");
        coordinate scalar;
        if (!find_coordinate(group, name, -1, &scalar)) continue;
        json_t *mode = json_pack("{so}", "name", json_of_text(name));
        TRY(json_push_to(description, "scalars", mode));
        TRY(add_coordinate(&scalar, mode));
    }
    return TENFOLD_OK;
}

tenfold_status netcdf_describe(const container *file, const array_header *array, json_t *description) {
    SCOPED_POOL(scratch);
    int order = 0;
    int dimensions[MAX_ORDER];
    char *listed = "";
    netcdf_variable of;
    TRY(netcdf_check(netcdf_find_variable(netcdf_root_of(file), array->name, &of)));
    TRY(status_about(array->name, netcdf_check_valid_range(of, array)));
    TRY(add_attributes(of, description_variable(description, 0)));
    TRY(netcdf_read_text(&scratch, of, "coordinates", &listed));
    TRY(describe_scalars(of.group, listed, description));
    TRY(netcdf_check(nc_inq_varndims(of.group, of.number, &order)));
    if (order != array->order) return TENFOLD_OK; /* a scalar */
    TRY(netcdf_check(nc_inq_vardimid(of.group, of.number, dimensions)));
    for (int n = 0; n < order; n++) {
        json_t *mode = json_object();
        TRY(json_push_to(description, "modes", mode));
        TRY(describe_dimension(of.group, dimensions[n], listed, mode));
    }
    return TENFOLD_OK;
}
