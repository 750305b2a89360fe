/* How a file stores its numbers. */
#pragma once

#include "base/scalar.h"

typedef struct encoding {
    char kind; /* NumPy's letter: b, i, u, f or c; U and S are text */
    int64_t bytes;
    bool swapped; /* in the other byte order than this machine's */
} encoding;

encoding encoding_of(tenfold_dtype type);
bool encoding_is_number(encoding stored);
/* The type that its values are computed in. */
tenfold_dtype encoding_dtype(encoding stored);
/* Whether the bytes need no decoding. */
bool encoding_is_native(encoding stored);
/* Turns `raw`, which it may change, into values of encoding_dtype. */
void encoding_decode(encoding stored, int64_t count, void *raw, void *values);
/* Between real numbers in this machine's byte order and doubles. A whole number must be within its type's range. */
void encoding_widen(encoding stored, int64_t count, const void *raw, double *values);
void encoding_narrow(encoding stored, int64_t count, const double *values, void *raw);
/* The same for one number, with all the digits of a 64-bit integer. */
long double encoding_get(encoding stored, const void *raw, int64_t i);
void encoding_set(encoding stored, long double value, void *raw, int64_t i);
/* Whether the type holds the number exactly. */
bool encoding_holds(encoding stored, long double value);
/* Turns `count` letters of `width` bytes into a C string, in place; `text` has a byte to spare. The structure of JSON
 * is all ASCII, so other letters become '?'. */
void encoding_narrow_text(int64_t width, bool swapped, int64_t count, char *text);
