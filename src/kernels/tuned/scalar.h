/* The scalar type of a file that is compiled once for each type, with -DSCALAR_float32 and so on. */
#pragma once

#include <complex.h>

#include "base/scalar.h"

#if defined(SCALAR_float32)
typedef float real;
typedef float scalar;
typedef double wide;
#define IS_COMPLEX 0
#define TYPED(name) name##_float32
#elif defined(SCALAR_float64)
typedef double real;
typedef double scalar;
typedef double wide;
#define IS_COMPLEX 0
#define TYPED(name) name##_float64
#elif defined(SCALAR_complex64)
typedef float real;
typedef float complex scalar;
typedef double complex wide;
#define IS_COMPLEX 1
#define TYPED(name) name##_complex64
#elif defined(SCALAR_complex128)
typedef double real;
typedef double complex scalar;
typedef double complex wide;
#define IS_COMPLEX 1
#define TYPED(name) name##_complex128
#else
#error "compile this file with -DSCALAR_<type>"
#endif

/* Real numbers in one scalar. */
enum { PARTS = 1 + IS_COMPLEX };

static inline double squared(wide value) {
    return IS_COMPLEX ? creal(value) * creal(value) + cimag(value) * cimag(value) : creal(value) * creal(value);
}
