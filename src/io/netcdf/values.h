/* Between the library's form of values and items. It keeps texts and lists behind pointers. All is local. */
#pragma once

#include "io/netcdf/library.h"

/* The name of one of the library's own types, or NULL; and the other way, or NC_NAT. */
const char *netcdf_type_name(nc_type type);
nc_type netcdf_type_named(const char *name);

/* Gives VARYING_BYTES for a type that holds a pointer. */
MUST_CHECK tenfold_status netcdf_item_bytes(int group, nc_type type, int64_t *bytes);

/* Room for the library to read items into: their own, unless they vary in size. */
MUST_CHECK tenfold_status netcdf_room_for(pool *owner, int group, nc_type type, const items *x, void **values);
/* Completes the items from that, and frees what the library allocated. */
MUST_CHECK tenfold_status netcdf_take_values(pool *owner, int group, nc_type type, void *values, const items *x);
/* The other way. */
MUST_CHECK tenfold_status netcdf_give_values(pool *owner, int group, nc_type type, const items *x, void **values);
