#include "io/netcdf/create.h"

#include <string.h>

#include "base/json.h"
#include "io/file.h"
#include "io/netcdf/netcdf.h"

struct netcdf_output {
    int file;                   /* -1 once it is closed */
    json_t *types, *dimensions; /* their numbers, by their paths */
};

static nc_type type_named(const json_t *types, const char *name) {
    return netcdf_type_named(name) != NC_NAT || !name ? netcdf_type_named(name) : (nc_type)json_count_at(types, name);
}

/* The library takes a fill value only in the variable's type, which old files did not ask. */
static tenfold_status put_fill_value(netcdf_variable of, const char *given_type, const items *given) {
    nc_type type = NC_NAT;
    uint64_t raw = 0;
    TRY(netcdf_check(nc_inq_vartype(of.group, of.number, &type)));
    encoding from = encoding_of_type(given_type);
    encoding to = encoding_of_type(netcdf_type_name(type));
    if (type == NC_CHAR && box_size(&given->box) == 0)
        return netcdf_check(nc_put_att(of.group, of.number, "_FillValue", type, 1, &raw));
    if (!encoding_is_number(from) || !encoding_is_number(to) || box_size(&given->box) == 0) return TENFOLD_OK;
    long double value = encoding_get(from, given->data, 0);
    if (to.kind != 'f' && !encoding_holds(to, value)) return TENFOLD_OK;
    encoding_set(to, value, &raw, 0);
    return netcdf_check(nc_put_att(of.group, of.number, "_FillValue", type, 1, &raw));
}

static tenfold_status put_attribute(netcdf_variable of, const char *name, const json_t *typed, const json_t *types) {
    SCOPED_POOL(scratch);
    const char *type_name = NULL;
    void *raw = NULL;
    items values;
    TRY(items_of_json(&scratch, typed, &type_name, &values));
    nc_type type = type_named(types, type_name);
    TRY(netcdf_give_values(&scratch, of.group, type, &values, &raw));
    int code = nc_put_att(of.group, of.number, name, type, (size_t)box_size(&values.box), raw);
    if (code != NC_NOERR && strcmp(name, "_FillValue") == 0) return put_fill_value(of, type_name, &values);
    return code == NC_ENAMEINUSE ? TENFOLD_OK : netcdf_check(code); /* the library keeps such a one itself */
}

tenfold_status netcdf_put_attributes(netcdf_variable of, const json_t *entry, const json_t *types) {
    const char *name = NULL;
    json_t *typed = NULL;
    json_object_foreach(json_object_get(entry, "attributes"), name, typed)
        TRY(status_about(name, put_attribute(of, name, typed, types)));
    return TENFOLD_OK;
}

tenfold_status netcdf_put_items(netcdf_variable of, const items *values) {
    SCOPED_POOL(scratch);
    size_t start[MAX_ORDER] = {0};
    size_t extent[MAX_ORDER] = {0};
    nc_type type = NC_NAT;
    void *raw = NULL;
    for (int n = 0; n < values->box.order; n++) {
        start[n] = (size_t)values->box.start[n];
        extent[n] = (size_t)values->box.extent[n];
    }
    TRY(netcdf_check(nc_inq_vartype(of.group, of.number, &type)));
    TRY(netcdf_give_values(&scratch, of.group, type, values, &raw));
    return netcdf_check(nc_put_vara(of.group, of.number, start, extent, raw));
}

static tenfold_status define_group(const netcdf_output *to, int outer, const char *path, const json_t *entry) {
    (void)to, (void)entry;
    return *path ? netcdf_check(nc_def_grp(outer, last_name_of(path), &(int){0})) : TENFOLD_OK;
}

static tenfold_status define_field(const netcdf_output *to, int group, nc_type type, const json_t *part) {
    const json_t *lengths = json_object_get(part, "shape");
    int order = (int)min64((int64_t)json_array_size(lengths), NC_MAX_VAR_DIMS);
    int shape[NC_MAX_VAR_DIMS];
    for (int n = 0; n < order; n++) shape[n] = (int)json_integer_value(json_array_get(lengths, (size_t)n));
    return netcdf_check(nc_insert_array_compound(group, type, json_text_at(part, "name"),
                                                 (size_t)json_count_at(part, "offset"),
                                                 type_named(to->types, json_text_at(part, "type")), order, shape));
}

static tenfold_status define_member(int group, nc_type type, const json_t *member) {
    SCOPED_POOL(scratch);
    uint64_t raw = 0;
    items value;
    TRY(items_of_json(&scratch, json_object_get(member, "value"), &(const char *){NULL}, &value));
    memcpy(&raw, value.data, (size_t)min64(sizeof raw, items_room(&value)));
    return netcdf_check(nc_insert_enum(group, type, json_text_at(member, "name"), &raw));
}

static tenfold_status define_type(const netcdf_output *to, int group, const char *path, const json_t *entry) {
    const json_t *fields = json_object_get(entry, "fields");
    const json_t *members = json_object_get(entry, "members");
    const char *name = last_name_of(path);
    size_t bytes = (size_t)json_count_at(entry, "bytes");
    nc_type base = type_named(to->types, json_text_at(entry, "base"));
    nc_type type = NC_NAT;
    TRY(netcdf_check(fields    ? nc_def_compound(group, bytes, name, &type)
                     : members ? nc_def_enum(group, base, name, &type)
                     : base    ? nc_def_vlen(group, name, base, &type)
                               : nc_def_opaque(group, bytes, name, &type)));
    for (size_t k = 0; k < json_array_size(fields); k++) TRY(define_field(to, group, type, json_array_get(fields, k)));
    for (size_t k = 0; k < json_array_size(members); k++) TRY(define_member(group, type, json_array_get(members, k)));
    return json_put(to->types, path, json_integer(type));
}

static tenfold_status define_dimension(const netcdf_output *to, int group, const char *path, const json_t *entry) {
    size_t length = json_object_get(entry, "is_record") ? NC_UNLIMITED : (size_t)json_count_at(entry, "length");
    int number = 0;
    TRY(netcdf_check(nc_def_dim(group, last_name_of(path), length, &number)));
    return json_put(to->dimensions, path, json_integer(number));
}

/* Chunks are written whole, so a cache would only take memory. */
static tenfold_status define_variable(const netcdf_output *to, int group, const char *path, const json_t *entry) {
    const json_t *names = json_object_get(entry, "dimensions");
    const json_t *chunk = json_object_get(entry, "chunks");
    int order = (int)min64((int64_t)json_array_size(names), MAX_ORDER);
    int dimensions[MAX_ORDER];
    size_t lengths[MAX_ORDER];
    netcdf_variable of = {.group = group};
    for (int n = 0; n < order; n++) {
        dimensions[n] = (int)json_count_at(to->dimensions, json_string_value(json_array_get(names, (size_t)n)));
        lengths[n] = (size_t)json_integer_value(json_array_get(chunk, (size_t)n));
    }
    nc_type type = type_named(to->types, json_text_at(entry, "type"));
    TRY(netcdf_check(nc_def_var(group, last_name_of(path), type, order, dimensions, &of.number)));
    if (chunk) TRY(netcdf_check(nc_def_var_chunking(group, of.number, NC_CHUNKED, lengths)));
    if (chunk) TRY(netcdf_check(nc_set_var_chunk_cache(group, of.number, 1, 1, 1)));
    if (json_object_get(entry, "is_never_filled") && encoding_is_number(encoding_of_type(netcdf_type_name(type))))
        TRY(netcdf_check(nc_def_var_fill(group, of.number, NC_NOFILL, NULL)));
    return netcdf_put_attributes(of, entry, to->types);
}

static tenfold_status define_group_attributes(const netcdf_output *to, int outer, const char *path,
                                              const json_t *entry) {
    netcdf_variable of = {outer, NC_GLOBAL};
    TRY(netcdf_check(netcdf_find_group(to->file, strlen(path), path, &of.group)));
    return netcdf_put_attributes(of, entry, to->types);
}

static tenfold_status define_all(const netcdf_output *to, const json_t *schema) {
    static const struct {
        const char *key;
        tenfold_status (*define)(const netcdf_output *to, int group, const char *path, const json_t *entry);
    } parts[] = {{"groups", define_group},
                 {"types", define_type},
                 {"dimensions", define_dimension},
                 {"variables", define_variable},
                 {"groups", define_group_attributes}};
    for (int k = 0; k < COUNT_OF(parts); k++) {
        const char *path = NULL;
        json_t *entry = NULL;
        json_object_foreach(json_object_get(schema, parts[k].key), path, entry) {
            int group = 0;
            TRY(netcdf_check(netcdf_find_group(to->file, (size_t)(last_name_of(path) - path), path, &group)));
            TRY(status_about(*path ? path : "the root group", parts[k].define(to, group, path, entry)));
        }
    }
    return netcdf_check(nc_enddef(to->file));
}

/* HDF5 cannot close a file that it failed to write, and crashes when the program ends. So the room is tried first. */
static tenfold_status try_the_disk(const char *path, const json_t *schema) {
    enum { BYTES_FOR_EACH = 8192 };
    SCOPED_POOL(scratch);
    const char *name = NULL;
    json_t *entry = NULL;
    char *text = NULL;
    int descriptor = -1;
    TRY(json_to_text(&scratch, schema, &text));
    double bytes = BYTES_FOR_EACH + 2 * (double)strlen(text);
    json_object_foreach(json_object_get(schema, "variables"), name, entry) {
        variable v;
        TRY(schema_variable(schema, name, &v));
        for (size_t n = 0; n < json_array_size(json_object_get(entry, "chunks")); n++) {
            int64_t chunk = json_integer_value(json_array_get(json_object_get(entry, "chunks"), n));
            v.whole.extent[n] = ceil_div(v.whole.extent[n], chunk) * chunk;
        }
        bytes += BYTES_FOR_EACH + (double)box_size(&v.whole) * (double)item_room(v.item_bytes);
    }
    TRY(file_open_to_write(&scratch, path, &descriptor));
    TRY(file_check_room(descriptor, bytes));
    TRY(file_write(descriptor, (int64_t)bytes, 1, ""));
    return file_flush(descriptor);
}

static void close_output(void *resource) {
    const netcdf_output *to = resource;
    if (to->file >= 0) nc_close(to->file);
}

tenfold_status netcdf_create(pool *owner, const char *path, const json_t *schema, netcdf_output **result) {
    char *name = NULL;
    int file = -1;
    TRY(try_the_disk(path, schema));
    TRY(POOL_NEW(owner, 1, result));
    netcdf_output *to = *result;
    TRY(json_own(owner, json_object(), &to->types));
    TRY(json_own(owner, json_object(), &to->dimensions));
    TRY(netcdf_plain_name(owner, path, &name));
    TRY(netcdf_check(nc_create(name, NC_NETCDF4 | NC_CLOBBER, &file)));
    to->file = file;
    TRY(pool_defer(owner, close_output, to));
    return define_all(to, schema);
}

static tenfold_status as_failure(tenfold_status status) {
    if (status == TENFOLD_INVALID) return FAILED("writing failed: %s", status_message());
    return status;
}

tenfold_status netcdf_put(const netcdf_output *file, const char *name, const items *values) {
    netcdf_variable of;
    TRY(netcdf_check(netcdf_find_variable(file->file, name, &of)));
    return as_failure(netcdf_put_items(of, values));
}

tenfold_status netcdf_finish(netcdf_output *file) {
    int code = nc_close(file->file);
    file->file = -1;
    return as_failure(netcdf_check(code));
}
