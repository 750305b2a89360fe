/* The values of the options. They are checked when they are set, so reading them cannot fail. */
#pragma once

#include <jansson.h>

#include "base/option_table.h"
#include "base/pool.h"
#include "base/scalar.h"

/* All zero is the defaults, and so is a NULL pointer. */
struct tenfold_options {
    pool memory;
    const char *values[OPTION_CAPACITY];
};

MUST_CHECK tenfold_status options_set(tenfold_options *options, const char *name, const char *value);
MUST_CHECK tenfold_status options_copy(pool *owner, const tenfold_options *options, tenfold_options **result);
/* A view in which one option has another value, which is not checked. */
tenfold_options options_with(const tenfold_options *options, const char *name, const char *value);
/* One that leaves out the space-separated `names`. */
tenfold_options options_without(const tenfold_options *options, const char *names);
/* Refuses the first option that was set and that `command` does not take. */
MUST_CHECK tenfold_status options_check_for(const tenfold_options *options, const char *command);
/* The options that were set, as a new object; NULL if memory ran out. */
json_t *options_to_json(const tenfold_options *options);

bool option_given(const tenfold_options *options, const char *name);
/* The value that was set or else the default. Where there is neither: NULL, false, or 0. */
const char *option_text(const tenfold_options *options, const char *name);
bool option_is(const tenfold_options *options, const char *name, const char *value);
int64_t option_integer(const tenfold_options *options, const char *name);
double option_real(const tenfold_options *options, const char *name);
double option_bytes(const tenfold_options *options, const char *name);
/* Fills in up to MAX_ORDER sizes and returns their count. */
int option_sizes(const tenfold_options *options, const char *name, int64_t *sizes);
tenfold_dtype option_dtype(const tenfold_options *options, tenfold_dtype otherwise);
/* Takes the first item off a copy of a list of bounds, which becomes NULL after the last. `name` is NULL for one that
 * has none. False if it is malformed. */
bool option_next_bound(char **list, const char **name, double *bound);
