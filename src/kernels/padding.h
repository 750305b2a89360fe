/* Rows that the kernels take in whole vectors, whichever instruction set they run on. */
#pragma once

#include "base/sizes.h"

enum { WIDEST_VECTOR = 8 }; /* in numbers of double precision */

static inline int64_t padded_width(int64_t width) {
    return ceil_div(width, WIDEST_VECTOR) * WIDEST_VECTOR;
}
