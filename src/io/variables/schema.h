/* A schema: all that a NetCDF file says but its variables' values. It is a JSON object, whose four keys each hold
 * objects by their paths, such as "T" or "ocean/T". The root group's is "".
 *   "groups"       each with its "attributes", in the forms of description/typed.h
 *   "types"        those that the file defines: see docs/archive-format.md
 *   "dimensions"   each with its "length", and perhaps the flag "is_record"
 *   "variables"    each with its "type", its "dimensions", its "attributes", and perhaps the flag "is_never_filled"
 * All is local. */
#pragma once

#include "description/typed.h"
#include "io/container.h"
#include "io/packing.h"

typedef struct variable {
    const char *name;
    json_t *entry; /* in the schema */
    const char *type;
    encoding stored; /* of no kind for a type that the file defines, but for the numbers of an enumeration */
    int64_t item_bytes;
    int dimension_count;
    box whole; /* a scalar has one mode of length 1 */
} variable;

/* These three give NULL for what is not there. */
json_t *schema_entry(const json_t *schema, const char *key, const char *path);
const char *variable_dimension(const variable *v, int mode);
/* The path of the variable that an attribute of `from` means by a name: one in its group, or in a group around it. */
const char *schema_resolve(const json_t *schema, const char *from, const char *name);

/* Refuses one that is absent or malformed. The result refers to the schema. */
MUST_CHECK tenfold_status schema_variable(const json_t *schema, const char *name, variable *result);
/* The first mode along a dimension, or NO_MODE. `dimension` may be NULL. */
int variable_mode_of(const variable *v, const char *dimension);
const char *last_name_of(const char *path);

/* Adds to an object, as its keys, the variables that place this one: the coordinates of its dimensions, those that its
 * attributes name, and theirs in turn. Each has the path of the variable whose bound it is, or else null. */
MUST_CHECK tenfold_status schema_add_companions(const json_t *schema, const char *name, json_t *found);

/* Named variables that can be read: those of a NetCDF file, of an archive or of a caller. */
typedef struct variable_set {
    const char *name; /* for messages; may be NULL */
    json_t *schema;
    /* Fills a box of stored items. Those of varying size get their bytes in `owner`. */
    tenfold_status (*read)(pool *owner, const struct variable_set *set, const variable *v, const items *wanted);
    void *state;
} variable_set;

/* Into new items. A failure names the set and the variable. */
MUST_CHECK tenfold_status variable_read(pool *owner, const variable_set *set, const variable *v, const box *place,
                                        items *result);
