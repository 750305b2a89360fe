#include "io/netcdf/values.h"

#include <string.h>

static const char *const type_names[] = {
    [NC_BYTE] = "int8",     [NC_UBYTE] = "uint8",    [NC_SHORT] = "int16", [NC_USHORT] = "uint16",
    [NC_INT] = "int32",     [NC_UINT] = "uint32",    [NC_INT64] = "int64", [NC_UINT64] = "uint64",
    [NC_FLOAT] = "float32", [NC_DOUBLE] = "float64", [NC_CHAR] = "char",   [NC_STRING] = "string"};

const char *netcdf_type_name(nc_type type) {
    return type > NC_NAT && type < COUNT_OF(type_names) ? type_names[type] : NULL;
}

nc_type netcdf_type_named(const char *name) {
    for (nc_type type = NC_NAT + 1; name && type < COUNT_OF(type_names); type++)
        if (strcmp(name, type_names[type]) == 0) return type;
    return NC_NAT;
}

typedef struct type_facts {
    int class; /* NC_VLEN, NC_COMPOUND, or the like; for one of the library's own types, that type */
    nc_type base;
    size_t bytes, fields;
} type_facts;

static tenfold_status inspect_type(int group, nc_type type, type_facts *result) {
    *result = (type_facts){.class = type};
    if (type <= NC_MAX_ATOMIC_TYPE) return netcdf_check(nc_inq_type(group, type, NULL, &result->bytes));
    TRY(netcdf_check(
        nc_inq_user_type(group, type, NULL, &result->bytes, &result->base, &result->fields, &result->class)));
    if (result->class == NC_VLEN) result->bytes = sizeof(nc_vlen_t);
    if (result->class != NC_COMPOUND) result->fields = 0;
    return TENFOLD_OK;
}

/* So many values of a type, from an offset. */
typedef struct member_array {
    nc_type type;
    size_t offset, count;
} member_array;

static tenfold_status inspect_field(int group, nc_type type, size_t number, member_array *result) {
    int order = 0;
    int shape[NC_MAX_VAR_DIMS];
    TRY(netcdf_check(
        nc_inq_compound_field(group, type, (int)number, NULL, &result->offset, &result->type, &order, shape)));
    result->count = 1;
    for (int n = 0; n < order; n++) result->count *= (size_t)shape[n];
    return TENFOLD_OK;
}

tenfold_status netcdf_item_bytes(int group, nc_type type, int64_t *bytes) {
    type_facts facts;
    TRY(inspect_type(group, type, &facts));
    *bytes = facts.class == NC_VLEN || facts.class == NC_STRING ? VARYING_BYTES : (int64_t)facts.bytes;
    for (size_t k = 0; k < facts.fields; k++) {
        member_array part;
        int64_t own = 0;
        TRY(inspect_field(group, type, k, &part));
        TRY(netcdf_item_bytes(group, part.type, &own));
        if (own == VARYING_BYTES) *bytes = VARYING_BYTES;
    }
    return TENFOLD_OK;
}

/* A text or a list is its count and then its contents, and a record that holds one is its fields in turn. */
static tenfold_status flatten(int group, nc_type type, size_t count, const char *values, byte_writer *to) {
    type_facts facts;
    int64_t bytes = 0;
    TRY(inspect_type(group, type, &facts));
    TRY(netcdf_item_bytes(group, type, &bytes));
    if (bytes != VARYING_BYTES) return put_bytes(to, (int64_t)count * bytes, values);
    for (; count-- > 0; values += facts.bytes) {
        nc_vlen_t list = {0};
        if (facts.class == NC_VLEN) memcpy(&list, values, sizeof list);
        if (facts.class == NC_STRING) memcpy((void *)&list.p, values, sizeof list.p);
        if (facts.class == NC_STRING && list.p) list.len = strlen(list.p);
        if (facts.class != NC_COMPOUND) TRY(put_count(to, (int64_t)list.len));
        if (list.len > 0) TRY(flatten(group, facts.class == NC_STRING ? NC_CHAR : facts.base, list.len, list.p, to));
        for (size_t k = 0; k < facts.fields; k++) {
            member_array part;
            TRY(inspect_field(group, type, k, &part));
            TRY(flatten(group, part.type, part.count, values + part.offset, to));
        }
    }
    return TENFOLD_OK;
}

static tenfold_status unflatten(pool *owner, int group, nc_type type, size_t count, byte_reader *from, char *values);

static tenfold_status unflatten_list(pool *owner, int group, const type_facts *facts, byte_reader *from, char *value) {
    nc_type base = facts->class == NC_STRING ? NC_CHAR : facts->base;
    type_facts of_base;
    int64_t length = 0;
    nc_vlen_t list = {0};
    TRY(inspect_type(group, base, &of_base));
    TRY(get_count(from, from->left, &length));
    TRY(pool_zeroed(owner, length + 1, (int64_t)of_base.bytes, (void *)&list.p));
    list.len = (size_t)length;
    memcpy(value, facts->class == NC_STRING ? (void *)&list.p : &list, facts->bytes);
    return unflatten(owner, group, base, list.len, from, list.p);
}

static tenfold_status unflatten(pool *owner, int group, nc_type type, size_t count, byte_reader *from, char *values) {
    type_facts facts;
    int64_t bytes = 0;
    const void *plain = NULL;
    TRY(inspect_type(group, type, &facts));
    TRY(netcdf_item_bytes(group, type, &bytes));
    TRY(get_bytes(from, (int64_t)count * bytes, (void *)&plain));
    if (bytes > 0 && count > 0) memcpy(values, plain, count * (size_t)bytes);
    for (; bytes == VARYING_BYTES && count-- > 0; values += facts.bytes) {
        if (facts.class != NC_COMPOUND) TRY(unflatten_list(owner, group, &facts, from, values));
        for (size_t k = 0; k < facts.fields; k++) {
            member_array part;
            TRY(inspect_field(group, type, k, &part));
            TRY(unflatten(owner, group, part.type, part.count, from, values + part.offset));
        }
    }
    return TENFOLD_OK;
}

/* The library leaves the gaps between a record's fields as they are. */
tenfold_status netcdf_room_for(pool *owner, int group, nc_type type, const items *x, void **values) {
    type_facts facts;
    TRY(inspect_type(group, type, &facts));
    *values = facts.fields > 0 ? memset(x->data, 0, (size_t)items_room(x)) : x->data;
    return x->item_bytes == VARYING_BYTES ? pool_zeroed(owner, box_size(&x->box), (int64_t)facts.bytes, values)
                                          : TENFOLD_OK;
}

/* An item that is a single text needs no count. */
static tenfold_status flatten_items(pool *owner, int group, nc_type type, const char *values, const items *x) {
    SCOPED_POOL(scratch);
    byte_writer all = {.memory = &scratch};
    byte_reader *each = x->data;
    type_facts facts;
    TRY(inspect_type(group, type, &facts));
    for (int64_t i = 0; i < box_size(&x->box); i++, values += facts.bytes) {
        int64_t before = all.count;
        const char *text = type == NC_STRING ? *(char *const *)values : NULL;
        TRY(type == NC_STRING ? put_bytes(&all, text ? (int64_t)strlen(text) : 0, text)
                              : flatten(group, type, 1, values, &all));
        each[i].left = all.count - before;
    }
    for (int64_t i = 0, first = 0; i < box_size(&x->box); first += each[i++].left) each[i].data = all.data + first;
    return items_keep_bytes(owner, x);
}

tenfold_status netcdf_take_values(pool *owner, int group, nc_type type, void *values, const items *x) {
    if (x->item_bytes != VARYING_BYTES) return TENFOLD_OK;
    tenfold_status status = flatten_items(owner, group, type, values, x);
    nc_reclaim_data(group, type, values, (size_t)box_size(&x->box));
    return status;
}

tenfold_status netcdf_give_values(pool *owner, int group, nc_type type, const items *x, void **values) {
    type_facts facts;
    int64_t bytes = 0;
    *values = x->data;
    TRY(netcdf_item_bytes(group, type, &bytes));
    if (bytes != x->item_bytes) return MALFORMED();
    if (bytes != VARYING_BYTES) return TENFOLD_OK;
    TRY(inspect_type(group, type, &facts));
    TRY(pool_zeroed(owner, box_size(&x->box), (int64_t)facts.bytes, values));
    for (int64_t i = 0; i < box_size(&x->box); i++) {
        byte_reader item = ((byte_reader *)x->data)[i];
        char *value = (char *)*values + (size_t)i * facts.bytes;
        TRY(type == NC_STRING
                ? pool_format(owner, (char **)value, "%.*s", (int)item.left, item.left ? (const char *)item.data : "")
                : unflatten(owner, group, type, 1, &item, value));
    }
    return TENFOLD_OK;
}
