#include "kernels/elements.h"

#include <math.h>
#include <string.h>

#include "kernels/tuned/vector.h"

/* Independent partial sums, which the compiler keeps in vector registers. */
enum { PARTIAL_SUMS = 16 };

static double sum_lanes(const double lanes[PARTIAL_SUMS]) {
    double sum = 0;
    for (int lane = 0; lane < PARTIAL_SUMS; lane++) sum += lanes[lane];
    return sum;
}

static inline bool is_missing(scalar value) {
    return isnan(creal(value)) || isnan(cimag(value));
}

static inline __attribute__((always_inline)) void convert_strided(int64_t count, scalar *restrict out,
                                                                  int64_t to_stride, tenfold_dtype from_type,
                                                                  const void *restrict from, int64_t from_stride) {
    if (from_type == TENFOLD_FLOAT32)
        for (int64_t i = 0; i < count; i++) out[i * to_stride] = (scalar)((const float *)from)[i * from_stride];
    else if (from_type == TENFOLD_FLOAT64)
        for (int64_t i = 0; i < count; i++) out[i * to_stride] = (scalar)((const double *)from)[i * from_stride];
    else if (from_type == TENFOLD_COMPLEX64)
        for (int64_t i = 0; i < count; i++) out[i * to_stride] = (scalar)((const float complex *)from)[i * from_stride];
    else
        for (int64_t i = 0; i < count; i++)
            out[i * to_stride] = (scalar)((const double complex *)from)[i * from_stride];
}

/* The usual strides are spelt out, so that their loops are vectorised. */
static void convert(int64_t count, void *to, int64_t to_stride, tenfold_dtype from_type, const void *from,
                    int64_t from_stride) {
    bool is_unbroken = to_stride == 1 && from_stride == 1;
    if (is_unbroken && from_type == dtype_of(IS_COMPLEX, sizeof(real) == sizeof(float)))
        memmove(to, from, (size_t)count * sizeof(scalar));
    else if (is_unbroken)
        convert_strided(count, to, 1, from_type, from, 1);
    else if (to_stride == 1 && from_stride == 0)
        convert_strided(count, to, 1, from_type, from, 0);
    else
        convert_strided(count, to, to_stride, from_type, from, from_stride);
}

static void axpby(int64_t count, double alpha, const void *x, double beta, void *y) {
    const real *in = x;
    real *out = y;
    if (beta == 0) {
#pragma omp simd
        for (int64_t i = 0; i < PARTS * count; i++) out[i] = (real)(alpha * in[i]);
    } else {
#pragma omp simd
        for (int64_t i = 0; i < PARTS * count; i++) out[i] = (real)(alpha * in[i] + beta * out[i]);
    }
}

static void shift(int64_t count, void *x, int exponent) {
    /* In two halves, since 2^exponent itself may be out of range. */
    double first = ldexp(1, exponent / 2);
    double second = ldexp(1, exponent - exponent / 2);
    real *values = x;
    for (int64_t i = 0; i < PARTS * count; i++) values[i] = (real)(values[i] * first * second);
}

static void multiply(int64_t count, const void *a, const void *b, void *product) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++) ((scalar *)product)[i] = ((const scalar *)a)[i] * ((const scalar *)b)[i];
}

static void add_products(int64_t count, const void *a, const void *b, void *sum) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++) ((scalar *)sum)[i] += ((const scalar *)a)[i] * ((const scalar *)b)[i];
}

static void conjugate(int64_t count, void *x) {
    real *values = x;
    for (int64_t i = 0; IS_COMPLEX && i < count; i++) values[2 * i + 1] = -values[2 * i + 1];
}

static double complex inner(int64_t count, const void *a, const void *b) {
    const scalar *left = a;
    const scalar *right = b;
    wide lanes[PARTIAL_SUMS] = {0};
    int64_t i = 0;
    for (; i + PARTIAL_SUMS <= count; i += PARTIAL_SUMS)
#pragma GCC unroll 16
        for (int lane = 0; lane < PARTIAL_SUMS; lane++) lanes[lane] += (wide)conj(left[i + lane]) * right[i + lane];
    for (; i < count; i++) lanes[0] += (wide)conj(left[i]) * right[i];
    for (int lane = 1; lane < PARTIAL_SUMS; lane++) lanes[0] += lanes[lane];
    return lanes[0];
}

static double squares(int64_t count, const void *x) {
    const real *values = x;
    double lanes[PARTIAL_SUMS] = {0};
    int64_t i = 0;
    for (; i + PARTIAL_SUMS <= PARTS * count; i += PARTIAL_SUMS)
#pragma GCC unroll 16
        for (int lane = 0; lane < PARTIAL_SUMS; lane++) lanes[lane] += (double)values[i + lane] * values[i + lane];
    for (; i < PARTS * count; i++) lanes[0] += (double)values[i] * values[i];
    return sum_lanes(lanes);
}

static double real_sum(int64_t count, const void *x) {
    const real *values = x;
    double lanes[PARTIAL_SUMS] = {0};
    int64_t i = 0;
    for (; i + PARTIAL_SUMS <= count; i += PARTIAL_SUMS)
#pragma GCC unroll 16
        for (int lane = 0; lane < PARTIAL_SUMS; lane++) lanes[lane] += values[PARTS * (i + lane)];
    for (; i < count; i++) lanes[0] += values[PARTS * i];
    return sum_lanes(lanes);
}

static magnitudes inspect(int64_t count, const void *x) {
    const real *parts = x;
    magnitudes found = {.smallest = INFINITY};
    for (int64_t i = 0; i < count; i++) {
        bool is_gap = is_missing(((const scalar *)x)[i]);
        found.missing += is_gap;
        for (int part = 0; part < PARTS && !is_gap; part++) {
            double size = fabs((double)parts[PARTS * i + part]);
            if (size > found.largest) found.largest = size;
            if (size < found.smallest && size > 0) found.smallest = size;
        }
    }
    return found;
}

/* By halves, since errors are estimated from the difference between this sum and others. */
static double observed_squares(int64_t count, const void *x, double scale, int64_t *missing) {
    const scalar *values = x;
    if (count > 256)
        return observed_squares(count / 2, x, scale, missing) +
               observed_squares(count - count / 2, values + count / 2, scale, missing);
    double sum = 0;
    double gaps = 0;
#pragma omp simd reduction(+ : sum, gaps)
    for (int64_t i = 0; i < count; i++) {
        double square = squared(scale * values[i]);
        sum += isnan(square) ? 0 : square;
        gaps += isnan(square) ? 1 : 0;
    }
    *missing += (int64_t)gaps;
    return sum;
}

static void set_missing(int64_t count, void *x, const mask_word *mask, double value) {
    for (int64_t i = 0; i < count; i += MASK_WORD_BITS)
        for (mask_word bits = mask[i / MASK_WORD_BITS]; bits; bits &= bits - 1)
            ((scalar *)x)[i + __builtin_ctzll(bits)] = (real)value;
}

const element_loops TUNED(elements) = {
    .convert = convert,
    .axpby = axpby,
    .shift = shift,
    .multiply = multiply,
    .add_products = add_products,
    .conjugate = conjugate,
    .inner = inner,
    .squares = squares,
    .real_sum = real_sum,
    .inspect = inspect,
    .observed_squares = observed_squares,
    .set_missing = set_missing,
};
