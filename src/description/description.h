/* What a tensor's numbers mean. Every reader fills a description, and a model keeps its tensor's.
 *
 * A description is a JSON object, or NULL. Any of its keys may be absent, and those from a file may hold anything:
 *   "modes"        for each mode its "name", its "labels" (a number or a text for each index), their "dtype", the order
 *                  of the fields in its "dates", its "attributes" such as "units" and "calendar", and the flags
 *                  "is_record" and "holds_variables". One without labels may have an "auxiliary" coordinate, in
 *                  the form of a mode, such as its stations' numbers
 *   "variables"    the "name" and "attributes" of each array that the tensor was made of
 *   "scalars"      modes that the tensor lacks, each with its one label: a file's time, or those that a slice dropped
 *   "companions"   the other variables that place the tensor, such as a curved grid's latitudes: see companions.h
 *   "attributes"   those of its file. All attributes are in the forms of typed.h
 *   "gaps"         how they were marked: by a "missing_value", and whether "unlisted" entries are "zero" or "missing"
 *   "index_base"   what the indices of its file of coordinates counted from
 *   "structure"    of data in several parts: see model/stack.h
 *   "python"       what only the Python package needs to give back the object that came in
 *   "warnings"     what was doubtful about the reading. A model does not keep these
 * All in this folder is local. */
#pragma once

#include <jansson.h>

#include "base/text.h"
#include "dist/layout.h"

#define VARIABLE_MODE_NAME "variable"
#define FILE_MODE_NAME "file"

/* A tensor, or a model's, without its numbers. */
typedef struct described {
    int order;
    const int64_t *shape;
    const json_t *description;
} described;

static inline described described_on(const layout *on, const json_t *description) {
    return (described){on->order, on->shape, description};
}

json_t *description_mode(const json_t *description, int mode);
json_t *description_variable(const json_t *description, int64_t index);
/* The mode along which variables are stacked, or NO_MODE. */
int described_variable_mode(described x);
/* NULL unless there is one for each index. */
json_t *described_labels(described x, int mode);
json_t *mode_labels(const json_t *mode, int64_t length);
/* NULL for none, and for one that a program made up, such as dim_0. */
const char *mode_name(const json_t *mode);
/* For messages: the name, or else as "mode 2". */
label mode_title(const json_t *description, int mode);
/* NULL if it is absent or blank. */
const char *attribute_text(const json_t *mode_or_variable, const char *name);

/* Does nothing for an array with no name. `attributes` may be NULL. */
MUST_CHECK tenfold_status description_add_variable(json_t *description, const char *name, json_t *attributes);
/* A new mode that is labelled by the description's variables; NULL if memory ran out. */
json_t *mode_of_variables(const json_t *description);
/* Puts what a model keeps of one description into another object. */
MUST_CHECK tenfold_status description_copy(json_t *to, const json_t *from);

/* One of the keys of "gaps", as the text of the option with that name, or NULL. */
const char *description_gap_mark(const json_t *description, const char *key);
MUST_CHECK tenfold_status description_mark_gaps(json_t *description, const char *key, const char *mark);

/* Adds "modes" and "variables" in brief, where there are any. */
MUST_CHECK tenfold_status summarise_description(json_t *summary, described x);
