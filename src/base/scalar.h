/* The four scalar types, as the tags that matrices and tensors carry. */
#pragma once

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tenfold.h"

#ifndef CMPLX /* glibc defines it for GCC alone */
#define CMPLX(real, imaginary) __builtin_complex((double)(real), (double)(imaginary))
#endif

enum { DTYPE_COUNT = 4 };

static inline bool dtype_is_complex(tenfold_dtype type) {
    return type == TENFOLD_COMPLEX64 || type == TENFOLD_COMPLEX128;
}

static inline bool dtype_is_single(tenfold_dtype type) {
    return type == TENFOLD_FLOAT32 || type == TENFOLD_COMPLEX64;
}

static inline tenfold_dtype dtype_of(bool is_complex, bool is_single) {
    if (is_complex) return is_single ? TENFOLD_COMPLEX64 : TENFOLD_COMPLEX128;
    return is_single ? TENFOLD_FLOAT32 : TENFOLD_FLOAT64;
}

/* The narrowest type that holds the numbers of both. */
static inline tenfold_dtype dtype_holding(tenfold_dtype a, tenfold_dtype b) {
    return dtype_of(dtype_is_complex(a) || dtype_is_complex(b), dtype_is_single(a) && dtype_is_single(b));
}

/* The double-precision type of the same field, in which factors and small systems are kept. */
static inline tenfold_dtype dtype_wide(tenfold_dtype type) {
    return dtype_of(dtype_is_complex(type), false);
}

/* Real numbers in one element. */
static inline int64_t dtype_parts(tenfold_dtype type) {
    return dtype_is_complex(type) ? 2 : 1;
}

static inline int64_t dtype_bytes(tenfold_dtype type) {
    return dtype_parts(type) * (dtype_is_single(type) ? 4 : 8);
}

static inline double dtype_epsilon(tenfold_dtype type) {
    return dtype_is_single(type) ? 0x1p-23 : 0x1p-52;
}

/* The address `count` elements past `data`. Like strchr, it leaves constness to the caller. */
static inline void *dtype_advance(tenfold_dtype type, const void *data, int64_t count) {
    return (char *)data + count * dtype_bytes(type);
}

/* NumPy's name for the type. */
static inline const char *dtype_name(tenfold_dtype type) {
    if (dtype_is_complex(type)) return dtype_is_single(type) ? "complex64" : "complex128";
    return dtype_is_single(type) ? "float32" : "float64";
}

/* For qsort. */
static inline int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}
