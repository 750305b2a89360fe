/* Functions of each lane of a vector, for a file that is compiled for each instruction set in double precision. */
#pragma once

#include <math.h>

#include "kernels/tuned/vector.h"

INLINE vector splat(double value) {
    return value - (vector){0};
}

INLINE vector pick_lanes(lane_indices condition, vector if_set, vector otherwise) {
    return (vector)(((lane_indices)if_set & condition) | ((lane_indices)otherwise & ~condition));
}

/* The compiler does not find the one instruction for each of these two. */
INLINE vector larger(vector a, vector b) {
#if defined(ISA_avx512) || defined(ISA_avx2)
    __asm__("vmaxpd %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
    return a;
#else
    return pick_lanes(a > b, a, b);
#endif
}

INLINE vector smaller(vector a, vector b) {
#if defined(ISA_avx512) || defined(ISA_avx2)
    __asm__("vminpd %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
    return a;
#else
    return pick_lanes(a < b, a, b);
#endif
}

INLINE vector square_root(vector a) {
#if defined(ISA_avx512) || defined(ISA_avx2)
    __asm__("vsqrtpd %1, %0" : "=v"(a) : "v"(a));
#else
    for (int i = 0; i < LANES; i++) a[i] = sqrt(a[i]);
#endif
    return a;
}

INLINE vector magnitude(vector a) {
    return larger(a, -a);
}

INLINE double sum_of_lanes(vector a) {
    UNROLLED for (int distance = LANES / 2; distance > 0; distance /= 2) a += shuffle(a, a, lane_numbers() ^ distance);
    return a[0];
}

/* Lane i of the result is the sum of vector i's lanes. Overwrites the vectors. */
INLINE vector sums_of_lanes(vector *all) {
    lane_indices lanes = lane_numbers();
    UNROLLED for (int count = LANES / 2; count > 0; count /= 2) {
        UNROLLED for (int i = 0; i < count; i++) all[i] =
            shuffle(all[2 * i], all[2 * i + 1], 2 * lanes) + shuffle(all[2 * i], all[2 * i + 1], 2 * lanes + 1);
    }
    return all[0];
}

/* glibc's libmvec has these under the names of the x86-64 vector ABI. Elsewhere each lane calls libm. */
#if defined(__x86_64__) && defined(__GLIBC__) && __GLIBC_MINOR__ >= 22
#if defined(ISA_avx512)
#define VECTOR_ABI "_ZGVeN8v_"
#elif defined(ISA_avx2)
#define VECTOR_ABI "_ZGVdN4v_"
#else
#define VECTOR_ABI "_ZGVbN2v_"
#endif
__attribute__((const)) vector vector_log(vector a) __asm__(VECTOR_ABI "log");
__attribute__((const)) vector vector_exp(vector a) __asm__(VECTOR_ABI "exp");
#else
INLINE vector vector_log(vector a) {
    for (int i = 0; i < LANES; i++) a[i] = log(a[i]);
    return a;
}

INLINE vector vector_exp(vector a) {
    for (int i = 0; i < LANES; i++) a[i] = exp(a[i]);
    return a;
}
#endif
