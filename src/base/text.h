/* Numbers and lists as users type them, whatever the locale. */
#pragma once

#include <stdbool.h>

#include "base/pool.h"
#include "base/sizes.h"

/* strtod in the C locale. */
double text_strtod(const char *text, char **end);

enum { TEXT_OF_REAL_BYTES = 32 };
/* Writes a number so that it reads back the same, and returns the end of that text, which may lack its zero. */
char *text_put_real(char *end, double value);

/* Each is true if the whole text is one such number. */
bool text_to_integer(const char *text, int64_t *value);
bool text_to_real(const char *text, double *value);
/* A number of bytes, with K, M, G or T for a power of 1024, and perhaps B or iB after that. */
bool text_to_bytes(const char *text, double *bytes);

/* Reads up to `capacity` integers parted by any of `separators`, as in "3x5x7". Returns their count, or -1 if the text
 * is anything else. */
int text_to_integers(const char *text, const char *separators, int capacity, int64_t *values);

/* Cuts the spaces off both ends, in place. */
char *text_trim(char *text);

/* Whether `word` is one of the space-separated `words`. */
bool text_has_word(const char *words, const char *word);

/* One word for a POSIX shell, in quotes if it needs them. */
MUST_CHECK tenfold_status text_quote_for_shell(pool *owner, const char *text, char **result);

/* Short texts for messages, returned by value: `INVALID("... %s", shape_text(order, shape).text)`. */
typedef struct label {
    char text[21 * MAX_ORDER];
} label;

label shape_text(int order, const int64_t *shape);
label index_text(int order, const int64_t *index); /* "3, 0, 5" */
label bytes_text(double bytes);
label numbered_text(const char *stem, int64_t number); /* "factor_2" */
