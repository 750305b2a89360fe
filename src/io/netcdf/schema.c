/* An open NetCDF file as a set of variables. */
#include <string.h>

#include "base/json.h"
#include "io/netcdf/values.h"

typedef struct survey {
    json_t *schema;
    json_t *type_paths, *dimension_paths; /* by their numbers, which are unique in a file */
} survey;

static const char *path_of(const json_t *paths, int number) {
    return json_text_at(paths, numbered_text("", number).text);
}

static const char *name_of_type(const survey *s, nc_type type) {
    return netcdf_type_name(type) ? netcdf_type_name(type) : path_of(s->type_paths, type);
}

/* Takes over `entry`. */
static tenfold_status add_entry(const survey *s, const char *key, const char *prefix, const char *name, json_t *entry,
                                json_t *paths, int number) {
    SCOPED_POOL(scratch);
    char *path = NULL;
    TRY(json_own(&scratch, entry, &entry));
    TRY(pool_format(&scratch, &path, "%s%s%s", prefix, *prefix && *name ? "/" : "", name));
    json_t *text = NULL;
    TRY(json_own(&scratch, json_of_text(path), &text));
    if (strcmp(json_string_value(text), path) != 0) return INVALID("the name %s is not UTF-8", json_string_value(text));
    if (paths) TRY(json_put(paths, numbered_text("", number).text, json_incref(text)));
    return json_put_in(s->schema, key, path, json_incref(entry));
}

/* Goes on after bad input, which matters only to some callers. */
static tenfold_status note_flaw(const survey *s, tenfold_status status) {
    if (status != TENFOLD_INVALID) return status;
    return json_object_get(s->schema, "flaw") ? TENFOLD_OK
                                              : json_put(s->schema, "flaw", json_of_text(status_message()));
}

static tenfold_status add_attribute(const survey *s, netcdf_variable of, const char *name, json_t *entry) {
    SCOPED_POOL(scratch);
    nc_type type = NC_NAT;
    size_t count = 0;
    int64_t bytes = 0;
    void *raw = NULL;
    json_t *key = NULL;
    items values;
    TRY(netcdf_check(nc_inq_att(of.group, of.number, name, &type, &count)));
    if (!name_of_type(s, type)) return INVALID("has a type that is not known");
    TRY(netcdf_item_bytes(of.group, type, &bytes));
    TRY(items_create(&scratch, bytes, &(box){1, .extent = {(int64_t)count}}, &values));
    TRY(netcdf_room_for(&scratch, of.group, type, &values, &raw));
    TRY(netcdf_check(nc_get_att(of.group, of.number, name, raw)));
    TRY(netcdf_take_values(&scratch, of.group, type, raw, &values));
    TRY(json_own(&scratch, json_of_text(name), &key));
    return json_put_in(entry, "attributes", json_string_value(key), json_of_items(name_of_type(s, type), &values));
}

static tenfold_status add_attributes(const survey *s, netcdf_variable of, json_t *entry) {
    int count = 0;
    TRY(netcdf_check(nc_inq_varnatts(of.group, of.number, &count)));
    for (int k = 0; k < count; k++) {
        char name[NC_MAX_NAME + 1];
        TRY(netcdf_check(nc_inq_attname(of.group, of.number, k, name)));
        TRY(note_flaw(s, status_about(name, add_attribute(s, of, name, entry))));
    }
    return TENFOLD_OK;
}

static tenfold_status add_field(const survey *s, int group, nc_type type, int number, json_t *entry) {
    char name[NC_MAX_NAME + 1];
    size_t offset = 0;
    nc_type own = NC_NAT;
    int order = 0;
    int shape[NC_MAX_VAR_DIMS];
    TRY(netcdf_check(nc_inq_compound_field(group, type, number, name, &offset, &own, &order, shape)));
    if (!name_of_type(s, own)) return INVALID("%s has a type that is not known", name);
    json_t *part = json_pack("{sosssIs[]}", "name", json_of_text(name), "type", name_of_type(s, own), "offset",
                             (json_int_t)offset, "shape");
    TRY(json_push_to(entry, "fields", part));
    for (int n = 0; n < order; n++) TRY(json_push_to(part, "shape", json_integer(shape[n])));
    return TENFOLD_OK;
}

static tenfold_status add_member(int group, nc_type type, nc_type base, int number, json_t *entry) {
    char name[NC_MAX_NAME + 1];
    const char *base_name = netcdf_type_name(base);
    uint64_t raw = 0;
    TRY(netcdf_check(nc_inq_enum_member(group, type, number, name, &raw)));
    items value = {{1, .extent = {1}}, encoding_of_type(base_name).bytes, &raw};
    return json_push_to(entry, "members",
                        json_pack("{soso}", "name", json_of_text(name), "value", json_of_items(base_name, &value)));
}

static tenfold_status add_type(const survey *s, int group, const char *prefix, nc_type type) {
    char name[NC_MAX_NAME + 1];
    size_t bytes = 0;
    size_t parts = 0;
    int64_t item_bytes = 0;
    nc_type base = NC_NAT;
    int class = 0;
    TRY(netcdf_check(nc_inq_user_type(group, type, name, &bytes, &base, &parts, &class)));
    TRY(netcdf_item_bytes(group, type, &item_bytes));
    bool has_base = class == NC_ENUM || class == NC_VLEN;
    if (has_base && !name_of_type(s, base)) return INVALID("%s has a type that is not known", name);
    json_t *entry = json_pack("{sIsI}", "bytes", (json_int_t)bytes, "item_bytes", (json_int_t)item_bytes);
    TRY(add_entry(s, "types", prefix, name, entry, s->type_paths, type));
    if (has_base) TRY(json_put(entry, "base", json_string(name_of_type(s, base))));
    for (int k = 0; k < (int)parts; k++)
        TRY(class == NC_ENUM ? add_member(group, type, base, k, entry) : add_field(s, group, type, k, entry));
    return TENFOLD_OK;
}

static tenfold_status add_dimension(const survey *s, int group, const char *prefix, int number) {
    char name[NC_MAX_NAME + 1];
    size_t length = 0;
    TRY(netcdf_check(nc_inq_dim(group, number, name, &length)));
    if (length > INT64_MAX) return INVALID("%s is longer than the limit of 2^63", name);
    return add_entry(s, "dimensions", prefix, name, json_pack("{sI}", "length", (json_int_t)length), s->dimension_paths,
                     number);
}

static tenfold_status add_variable(const survey *s, int group, const char *prefix, int number) {
    char name[NC_MAX_NAME + 1];
    nc_type type = NC_NAT;
    int order = 0;
    int dimensions[NC_MAX_VAR_DIMS];
    int is_never_filled = 0;
    TRY(netcdf_check(nc_inq_var(group, number, name, &type, &order, dimensions, NULL)));
    TRY(netcdf_check(nc_inq_var_fill(group, number, &is_never_filled, NULL)));
    json_t *entry = json_pack("{s[]}", "dimensions");
    TRY(add_entry(s, "variables", prefix, name, entry, NULL, 0));
    if (name_of_type(s, type)) TRY(json_put(entry, "type", json_string(name_of_type(s, type))));
    for (int n = 0; n < order; n++) {
        const char *path = path_of(s->dimension_paths, dimensions[n]);
        TRY(json_push_to(entry, "dimensions", json_string(path ? path : "")));
    }
    if (is_never_filled) TRY(json_put(entry, "is_never_filled", json_true()));
    return add_attributes(s, (netcdf_variable){group, number}, entry);
}

static tenfold_status mark_record(const survey *s, int group, const char *prefix, int number) {
    (void)group, (void)prefix;
    json_t *dimension = schema_entry(s->schema, "dimensions", path_of(s->dimension_paths, number));
    return dimension ? json_put(dimension, "is_record", json_true()) : TENFOLD_OK;
}

static int list_dimensions(int group, int *count, int *numbers) {
    return nc_inq_dimids(group, count, numbers, 0);
}

static tenfold_status add_group(const survey *s, int outer, const char *prefix, int group);

/* Each kind of thing may use those before it. */
static const struct {
    int (*list)(int group, int *count, int *numbers);
    tenfold_status (*add)(const survey *s, int group, const char *prefix, int number);
} contents[] = {{nc_inq_typeids, add_type},
                {list_dimensions, add_dimension},
                {nc_inq_unlimdims, mark_record},
                {nc_inq_varids, add_variable},
                {nc_inq_grps, add_group}};

static tenfold_status add_group(const survey *s, int outer, const char *prefix, int group) {
    SCOPED_POOL(scratch);
    char name[NC_MAX_NAME + 1] = "";
    char *path = NULL;
    json_t *entry = json_object();
    if (group != outer) nc_inq_grpname(group, name);
    TRY(add_entry(s, "groups", prefix, name, entry, NULL, 0));
    TRY(pool_format(&scratch, &path, "%s%s%s", prefix, *prefix ? "/" : "", name));
    for (int k = 0; k < COUNT_OF(contents); k++) {
        int count = 0;
        int *numbers = NULL;
        TRY(netcdf_check(contents[k].list(group, &count, NULL)));
        TRY(POOL_NEW(&scratch, count, &numbers));
        TRY(netcdf_check(contents[k].list(group, &count, numbers)));
        for (int i = 0; i < count; i++) TRY(note_flaw(s, contents[k].add(s, group, path, numbers[i])));
    }
    return add_attributes(s, (netcdf_variable){group, NC_GLOBAL}, entry);
}

tenfold_status netcdf_set_of_file(pool *owner, int file, variable_set *result) {
    SCOPED_POOL(scratch);
    survey s;
    *result = (variable_set){.read = netcdf_read_items};
    TRY(pool_allocate(owner, 1, sizeof file, &result->state));
    *(int *)result->state = file;
    TRY(json_own(owner, json_pack("{s{}s{}s{}s{}}", "groups", "types", "dimensions", "variables"), &s.schema));
    TRY(json_own(&scratch, json_object(), &s.type_paths));
    TRY(json_own(&scratch, json_object(), &s.dimension_paths));
    result->schema = s.schema;
    return add_group(&s, file, "", file);
}
