/* Counter-based random numbers: each is a function of a key and an index, so none depends on the process grid. */
#pragma once

#include <stdint.h>

typedef struct random_key {
    uint64_t seed, stream;
} random_key;

/* Streams of different purposes, and a stream's branches (a start, a mode), are independent of each other. */
random_key random_stream(int64_t seed, const char *purpose);
random_key random_branch(random_key key, int64_t branch);

/* The standard normal numbers at the indices first, ..., first + count − 1. */
void random_normals(random_key key, int64_t first, int64_t count, double *values);
/* In (0, 1). */
double random_uniform(random_key key, int64_t index);

static inline double random_normal(random_key key, int64_t index) {
    double value = 0;
    random_normals(key, index, 1, &value);
    return value;
}

/* One of `count` items. `sums` has the chances of those before each. */
int64_t random_choice(random_key key, int64_t index, int64_t count, const double *sums);

/* Each takes as many of the key's numbers as it needs. The second has a scale of 1. */
double random_poisson(random_key key, double mean);
double random_gamma(random_key key, double shape);

/* A hash of one word: the finaliser of SplitMix64. */
static inline uint64_t scramble_bits(uint64_t x) {
    x += 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30U) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27U) * 0x94d049bb133111ebU;
    return x ^ x >> 31U;
}
