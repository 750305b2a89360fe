/* What a tensor's files call its modes, its indices and its variables, which a model remembers.
 *
 * *Names* are a JSON object, or NULL. Any of its keys may be absent, and those from a file may hold anything:
 *   "modes"      for each mode its "name", its "labels" (a number or a text for each index), their "dtype", its
 *                "attributes" such as "units", and the flags "is_record" and "holds_variables"
 *   "variables"  the "name" and "attributes" of each array that the tensor was made of
 *   "scalars"    the modes that a slice has dropped, each with its one label
 *   "index_base" what the indices of its file of coordinates counted from
 * All is local. */
#pragma once

#include <jansson.h>

#include "base/options.h"
#include "tensor/slice.h"

#define VARIABLE_MODE_NAME "variable"

json_t *names_mode(const json_t *names, int mode);
/* NULL unless there are that many. */
json_t *mode_labels(const json_t *mode, int64_t length);
const char *names_units(const json_t *mode_or_variable);
/* The mode along which variables are stacked, or NO_MODE. */
int names_variable_mode(const json_t *names, int order, const int64_t *shape);

/* Does nothing for an array with no name. `attributes` may be NULL. */
MUST_CHECK tenfold_status names_add_variable(json_t *names, const char *name, json_t *attributes);
/* Puts the names among the keys of `from` into another object. */
MUST_CHECK tenfold_status names_copy(json_t *to, const json_t *from);

/* A mode by its number or its name. */
MUST_CHECK tenfold_status names_find_mode(const json_t *names, int order, const char *text, int *mode);
/* A view of the options in which every mode is given by its number. Refuses a mode that the tensor lacks. */
MUST_CHECK tenfold_status names_number_modes(pool *owner, const json_t *names, int order,
                                             const tenfold_options *options, tenfold_options *result);
/* The modes that an option of such a view lists, a bit for each. */
unsigned option_modes(const tenfold_options *options, const char *name);
/* The first of them, or NO_MODE. */
int option_mode(const tenfold_options *options, const char *name);

/* slice_parse, where a label that is text may stand for its index. */
MUST_CHECK tenfold_status names_parse_slice(const json_t *names, const char *text, int order, const int64_t *shape,
                                            slice *result);
/* The names of a slice of a tensor of that shape. */
MUST_CHECK tenfold_status names_of_slice(pool *owner, const json_t *names, const int64_t *shape, const slice *part,
                                         json_t **result);

/* Adds "modes" and "variables" in brief, where there are any. */
MUST_CHECK tenfold_status summarise_names(json_t *summary, const json_t *names, int order, const int64_t *shape);
