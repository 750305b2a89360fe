/* Going through a block in short pieces of its fibres, in double precision. One plain loop then serves every type and
 * any strides, and blocks that broadcast against each other.
 *
 *     for (fibre along = fibre_first(x); along.count > 0; fibre_next(&along)) fibre_load(&along, x, values); */
#pragma once

#include "linalg/block.h"

enum { FIBRE_CAPACITY = 512 }; /* a few of these stay in the first-level cache */

/* A complex entry takes two numbers. */
typedef double fibre_values[2 * FIBRE_CAPACITY];

typedef struct fibre {
    box within;
    memory_order storage;
    int mode;
    int64_t index[MAX_ORDER]; /* of its first entry */
    int64_t count;            /* 0 after the last */
} fibre;

fibre fibre_first(const block *a);
void fibre_next(fibre *along);

/* These take any block that covers the fibre. */
void fibre_load(const fibre *along, const block *a, double *values);
/* For a real block beside one whose entries have so many parts: gives each number that often. */
void fibre_load_for_parts(const fibre *along, const block *a, int64_t parts, double *values);
void fibre_store(const fibre *along, const double *values, const block *a);
/* The address of the first entry. */
void *fibre_start(const fibre *along, const block *a);
