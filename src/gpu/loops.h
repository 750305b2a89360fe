/* The loops over elements that a device runs, beside its matrix products. It is C and C++.
 *
 * Every pointer is to the device's memory, and sizes and strides count elements. A loop may still be running when its
 * call returns. The result is 0, or the device's own code for what went wrong. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LOOP_AXES = 16, BATCH_LEVELS = 3, MOST_LOOP_THREADS = 1 << 18 };

typedef struct number_type {
    bool is_single;
    int parts; /* 2 if it is complex */
} number_type;

/* A box in two arrays. The first axis runs fastest. */
typedef struct strided_box {
    int axes;
    int64_t extent[LOOP_AXES], to_stride[LOOP_AXES], from_stride[LOOP_AXES];
} strided_box;

/* Entries of a block as [left][depth][right], and where their values lie in another array. */
typedef struct loop_region {
    int64_t first; /* in the block and in its mask */
    int64_t extent[3], block_stride[3], values_stride[3];
} loop_region;

/* What a missing entry x becomes: nothing else, its value v, or for a momentum x + momentum (x − v). */
typedef struct loop_filling {
    bool fills;
    double constant; /* which stands in for NULL values */
    double momentum;
} loop_filling;

/* Some rows of several factors that lie one below the other in a wide matrix. The first factor's run fastest. */
typedef struct stacked_rows {
    int factors;
    int64_t columns, first[LOOP_AXES], count[LOOP_AXES];
} stacked_rows;

/* `count` products, whose operands a, b and c follow each other at these distances. */
typedef struct batch {
    int64_t count, steps[3];
} batch;

/* Nested ones, of which the first runs fastest. */
typedef struct batches {
    batch levels[BATCH_LEVELS];
} batches;

/* Their products from `first` on. */
typedef struct batch_places {
    const void *operands[3];
    int64_t element_bytes, first;
    batches many;
} batch_places;

/* Each thread adds to a tally of its own, so that no sum depends on the order in which they run. */
typedef struct device_tally {
    double squares, real_sum, missing;
    double largest; /* magnitude of a real or imaginary part */
} device_tally;

typedef struct device_loops {
    /* Converts between the precisions of one field. */
    int (*copy)(number_type to_type, void *to, number_type from_type, const void *from, strided_box place);
    /* sums[i] += Σ terms[array][i], for real numbers */
    int (*add_arrays)(int64_t count, int64_t arrays, const float *terms, double *sums);
    /* Tallies the entries that are not missing, with their squares times scale², and counts the others. */
    int (*inspect)(number_type type, int64_t count, const void *x, double scale, device_tally *tallies);
    /* x = 2^exponent x, with zeros for the missing entries, whose bits it writes to `mask` unless that is NULL. */
    int (*condition)(number_type type, int64_t count, void *x, uint64_t *mask, int exponent);
    /* Tallies |x − value|² where the mask is clear or NULL, and fills the other entries. */
    int (*compare)(number_type type, loop_region place, void *x, const uint64_t *mask, const void *values,
                   loop_filling gaps, device_tally *tallies);
    /* values = 1 where the mask is clear, and 0 where it is set, in double precision */
    int (*mark_observed)(int parts, loop_region place, const uint64_t *mask, double *values);
    /* The transposed Khatri-Rao product of the rows. */
    int (*khatri_rao)(number_type type, stacked_rows rows, const double *factors, void *product);
    /* Gathers the first `count` tallies in the first, and clears the others. */
    int (*gather_tallies)(int64_t count, device_tally *tallies);
    /* pointers[operand][product] */
    int (*point_at)(int64_t count, batch_places places, const void **pointers);
    /* Of the loops that the calling thread starts from now on, up to MOST_LOOP_THREADS. */
    void (*limit_threads)(int64_t most);
} device_loops;
