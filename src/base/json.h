/* Jansson values for summaries. A maker returns a new value, or NULL if memory ran out, which json_put reports. */
#pragma once

#include <jansson.h>

#include "base/pool.h"

/* Makes `owner` release `value`. */
MUST_CHECK tenfold_status json_own(pool *owner, json_t *value, json_t **result);
/* Both take over `value`. */
MUST_CHECK tenfold_status json_put(json_t *object, const char *key, json_t *value);
MUST_CHECK tenfold_status json_push(json_t *array, json_t *value);
/* The same for the array under a key, which it makes if need be. */
MUST_CHECK tenfold_status json_push_to(json_t *object, const char *key, json_t *value);
/* And for the object under a key. */
MUST_CHECK tenfold_status json_put_in(json_t *object, const char *key, const char *name, json_t *value);
MUST_CHECK tenfold_status json_to_text(pool *owner, const json_t *value, char **text);

/* The text of a key, or NULL. */
const char *json_text_at(const json_t *object, const char *key);

/* The whole number of a key, or 0. */
int64_t json_count_at(const json_t *object, const char *key);

/* A new object with the members of `from`, or with none if that is no object. json_copy may lose some for lack of
 * memory. */
json_t *json_of_members(const json_t *from);
/* null if the number is not finite. */
json_t *json_of_real(double value);
json_t *json_of_reals(int64_t count, const double *values);
json_t *json_of_sizes(int64_t count, const int64_t *values);
/* JSON must be UTF-8 and a file's name need not be: in such a text, '?' replaces the bytes beyond ASCII. */
json_t *json_of_text(const char *text);

/* Adds all the "warnings" of `from`, which may be NULL. */
MUST_CHECK tenfold_status json_copy_warnings(json_t *summary, const json_t *from);
/* Adds a sentence to the summary's "warnings", which the program shows on standard error. */
MUST_CHECK tenfold_status json_warn(json_t *summary, const char *format, ...) PRINTF_LIKE(2);
