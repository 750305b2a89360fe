/* A segment of a long, positive definite, banded system, solved by static condensation: its interior is eliminated, the
 * unknowns that join it to its neighbours are solved for elsewhere, and the interior then follows from those. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Its unknowns are the joints of earlier segments, then the interior, then its own joints. Those first and last are its
 * ends, and neither number exceeds `band`. */
typedef struct banded_segment {
    int64_t size, band, lead, joints;
    double *entries; /* A[i, j] at [i * band + j], for i ≤ j ≤ i + band */
    double *x;       /* the right-hand side at first */
} banded_segment;

static inline int64_t banded_ends(const banded_segment *a) {
    return a->lead + a->joints;
}

/* The unknown that is the kth of the ends. */
static inline int64_t banded_end(const banded_segment *a, int64_t k) {
    return k < a->lead ? k : a->size - banded_ends(a) + k;
}

/* In numbers. */
int64_t banded_workspace(int64_t size, int64_t band);

/* Gives the segment's share of the joints' equations: the upper triangle of a square matrix in C order for its ends,
 * with their right-hand side as one more row. What ties the lead to itself is left to the segments that own it.
 * Overwrites the interior's entries. False if they are singular to rounding. */
bool banded_condense(const banded_segment *a, double *equations, double *workspace);
/* After that, and with the solution at the ends of `x`, solves for its interior. */
void banded_complete(const banded_segment *a);
