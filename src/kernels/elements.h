/* Loops over elements: one table for each scalar type. Sums are in double precision. */
#pragma once

#include <complex.h>

#include "base/scalar.h"
#include "kernels/mask.h"

/* What a careful pass finds. An element is missing if any part of it is NaN. */
typedef struct magnitudes {
    double largest;  /* magnitude of a real or imaginary part, among the elements that are not missing */
    double smallest; /* the same, leaving out zeros; infinite if there is nothing else */
    int64_t missing;
} magnitudes;

typedef struct element_loops {
    /* to = from, converted; strides count elements. A real type takes the real part. */
    void (*convert)(int64_t count, void *to, int64_t to_stride, tenfold_dtype from_type, const void *from,
                    int64_t from_stride);
    /* y = alpha x + beta y, where a beta of 0 ignores what y held */
    void (*axpby)(int64_t count, double alpha, const void *x, double beta, void *y);
    /* x = 2^exponent x */
    void (*shift)(int64_t count, void *x, int exponent);
    /* product = a ∗ b; it may be one of them */
    void (*multiply)(int64_t count, const void *a, const void *b, void *product);
    /* sum += a ∗ b */
    void (*add_products)(int64_t count, const void *a, const void *b, void *sum);
    void (*conjugate)(int64_t count, void *x);
    /* Σ conj(a) b */
    double complex (*inner)(int64_t count, const void *a, const void *b);
    /* Σ |x|², with no care for overflow or missing elements */
    double (*squares)(int64_t count, const void *x);

    /* Σ Re x */
    double (*real_sum)(int64_t count, const void *x);
    magnitudes (*inspect)(int64_t count, const void *x);
    /* Σ |scale x|² over the elements that are not missing. Adds the number of the others to `missing`. */
    double (*observed_squares)(int64_t count, const void *x, double scale, int64_t *missing);
    /* x = value wherever the bits are set. None may be from `count` on. */
    void (*set_missing)(int64_t count, void *x, const mask_word *mask, double value);
} element_loops;

#define ELEMENT_LOOPS(isa)                                                                                             \
    elements_float32_##isa, elements_float64_##isa, elements_complex64_##isa, elements_complex128_##isa
extern const element_loops ELEMENT_LOOPS(baseline), ELEMENT_LOOPS(avx2), ELEMENT_LOOPS(avx512);

/* Those of the processor's widest instructions. */
const element_loops *elements(tenfold_dtype type);
