/* Numbers of about 32 digits, each the unrounded sum of two doubles (Dekker, 1971). */
#pragma once

#include <complex.h>
#include <math.h>

typedef struct twofold {
    double high, low;
} twofold;

typedef struct twofold_complex {
    twofold real, imaginary;
} twofold_complex;

static inline twofold twofold_add(twofold a, twofold b) {
    double sum = a.high + b.high;
    double from_b = sum - a.high;
    double lost = (a.high - (sum - from_b)) + (b.high - from_b) + a.low + b.low;
    double high = sum + lost;
    return (twofold){high, lost - (high - sum)};
}

static inline twofold twofold_multiply(twofold a, twofold b) {
    double product = a.high * b.high;
    return (twofold){product, fma(a.high, b.high, -product) + a.high * b.low + a.low * b.high};
}

static inline twofold twofold_negate(twofold a) {
    return (twofold){-a.high, -a.low};
}

static inline twofold_complex twofold_of(double complex value) {
    return (twofold_complex){{creal(value), 0}, {cimag(value), 0}};
}

static inline twofold_complex twofold_conjugate(twofold_complex a) {
    return (twofold_complex){a.real, twofold_negate(a.imaginary)};
}

static inline twofold_complex twofold_sum(twofold_complex a, twofold_complex b) {
    return (twofold_complex){twofold_add(a.real, b.real), twofold_add(a.imaginary, b.imaginary)};
}

static inline twofold_complex twofold_product(twofold_complex a, twofold_complex b) {
    twofold real = twofold_multiply(a.real, b.real);
    if (a.imaginary.high == 0 && b.imaginary.high == 0) return (twofold_complex){real, {0, 0}};
    return (twofold_complex){twofold_add(real, twofold_negate(twofold_multiply(a.imaginary, b.imaginary))),
                             twofold_add(twofold_multiply(a.real, b.imaginary), twofold_multiply(a.imaginary, b.real))};
}
