/* The vector type of a file that is compiled once for each scalar type and instruction set. */
#pragma once

#include <string.h>

#include "kernels/mask.h"
#include "kernels/tuned/block_sizes.h"
#include "kernels/tuned/scalar.h"

#define JOIN_EXPANDED(a, b) a##_##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define TUNED(name) JOIN(TYPED(name), ISA)

/* Constant arguments and fully unrolled loops turn an array of vectors into registers. Under the sanitizers, whose
 * checks would be repeated in every copy, the same code stays as loops. */
#ifdef __SANITIZE_ADDRESS__
#define INLINE static inline
#define UNROLLED
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 32")
#endif

enum {
    LANES = VECTOR_BYTES / sizeof(real),
    SCALAR_LANES = LANES / PARTS,
    SCALAR_BYTES = sizeof(scalar),
    /* Terms in one running sum. Longer sums are sums of these, which bounds the rounding error in single precision. */
    MAX_TERMS = sizeof(real) == sizeof(float) ? 128 : 1024,
};

typedef real vector __attribute__((vector_size(VECTOR_BYTES)));
typedef real unaligned_vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real)), may_alias));
typedef __typeof__(_Generic((real)0, float : (int32_t)0, double : (int64_t)0)) lane_index;
typedef lane_index lane_indices __attribute__((vector_size(VECTOR_BYTES)));

INLINE vector load(const void *source) {
    return *(const unaligned_vector *)source;
}

INLINE void store(void *target, vector value) {
    *(unaligned_vector *)target = value;
}

INLINE lane_indices lane_numbers(void) {
    lane_indices numbers = {0};
    UNROLLED for (int i = 0; i < LANES; i++) numbers[i] = i;
    return numbers;
}

/* A vector's worth of the mask, as lanes of all ones or all zeros. */
INLINE lane_indices lanes_of_bits(mask_word bits) {
    lane_indices own_bit = ((lane_indices){0} + 1) << lane_numbers() / PARTS;
    return (own_bit & (lane_index)(bits & ((1U << SCALAR_LANES) - 1))) != 0;
}

/* Indices from LANES on select from b. */
INLINE vector shuffle(vector a, vector b, lane_indices indices) {
#ifdef __clang__
    vector result = {0};
    UNROLLED for (int i = 0; i < LANES; i++) result[i] = indices[i] < LANES ? a[indices[i]] : b[indices[i] - LANES];
    return result;
#else
    return __builtin_shuffle(a, b, indices);
#endif
}

/* Two neighbours, repeated through a vector. The compiler does not find the one instruction that does it. */
INLINE vector load_pair(const real *source) {
    vector result = {source[0], source[1]};
#if defined(ISA_avx512) && defined(SCALAR_float64) && !defined(__SANITIZE_ADDRESS__)
    __asm__("vbroadcastf64x2 %1, %0" : "=v"(result) : "m"(*(const real(*)[2])source));
    return result;
#else
    return shuffle(result, result, lane_numbers() & 1);
#endif
}

/* Transposes a square of LANES / cell vectors, whose entries are `cell` lanes each. */
INLINE void transpose(vector *square, int cell) {
    UNROLLED for (int distance = cell; distance < LANES; distance *= 2) {
        lane_indices lanes = lane_numbers(), from_second = ((lanes & distance) != 0) & LANES;
        UNROLLED for (int i = 0; i < LANES / cell; i++) {
            if (i * cell & distance) continue;
            vector first = square[i], second = square[i + distance / cell];
            square[i] = shuffle(first, second, (lanes & ~distance) + from_second);
            square[i + distance / cell] = shuffle(first, second, (lanes | distance) + from_second);
        }
    }
}

/* Multiplies interleaved complex numbers by i. */
INLINE vector times_i(vector z) {
    return shuffle(z, z, lane_numbers() ^ 1) * __builtin_convertvector((lane_numbers() & 1) * 2 - 1, vector);
}

/* Keeps the compiler from deriving a pointer for each offset from this one, which would overflow the registers. */
INLINE scalar *advance(const scalar *pointer, int64_t count) {
    pointer += count;
    __asm__("" : "+r"(pointer));
    return (scalar *)pointer;
}

/* With few registers, the compiler would move the sums of an unrolled loop among them, and spill some. */
INLINE vector add_product(vector sum, vector a, vector b) {
#ifdef ISA_avx2
    if (sizeof(real) == sizeof(float))
        __asm__("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    else
        __asm__("vfmadd231pd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#else
    return sum + a * b;
#endif
}

/* Keeps the compiler from loading a vector again for each of its uses. */
INLINE vector in_register(vector value) {
#ifdef __x86_64__
    __asm__("" : "+v"(value));
#endif
    return value;
}
