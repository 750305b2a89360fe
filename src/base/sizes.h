/* Arithmetic on 64-bit sizes. */
#pragma once

#include <stdint.h>

#include "tenfold.h"

enum { MAX_ORDER = TENFOLD_MAX_ORDER, NO_MODE = -1 };

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* A set of modes has a bit for each. */
static inline unsigned every_mode(int order) {
    return (1U << order) - 1;
}

static inline int64_t min64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t ceil_div(int64_t a, int64_t b) {
    return a / b + (a % b != 0);
}

/* Products saturate at INT64_MAX, which no allocation and no limit accepts. */
static inline int64_t size_times(int64_t a, int64_t b) {
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline int64_t size_product(int count, const int64_t *sizes) {
    int64_t product = 1;
    for (int i = 0; i < count; i++) product = size_times(product, sizes[i]);
    return product;
}

/* The same product where it may pass 2⁶³, as a sparse tensor's does. */
static inline double shape_places(int order, const int64_t *shape) {
    double places = 1;
    for (int n = 0; n < order; n++) places *= (double)shape[n];
    return places;
}

/* Where part `part` starts when `length` is split into `parts` that differ by at most one, the longer first. */
static inline int64_t even_split(int64_t length, int64_t parts, int64_t part) {
    return part * (length / parts) + min64(part, length % parts);
}
