/* The header of NumPy's .npy format, versions 1 to 3. */
#pragma once

#include "base/encoding.h"
#include "io/container.h"

/* The first NPY_PREFIX_BYTES tell how long the whole header is. */
enum { NPY_PREFIX_BYTES = 12, NPY_HEADER_CAPACITY = 1 << 16 };

bool npy_has_magic(const char *bytes, int64_t length);
MUST_CHECK tenfold_status npy_header_length(const char *prefix, int64_t *length);
/* `text` is the whole header, followed by a zero byte. An array of anything but numbers gets a flaw. */
MUST_CHECK tenfold_status npy_header_parse(const char *text, array_header *array, encoding *stored);

/* An order of 0 gives a scalar's header. Returns its length. */
int64_t npy_header_format(const array_header *array, encoding stored, char text[NPY_HEADER_CAPACITY]);
