/* The singular values and vectors of a tensor's unfoldings. They come from the Gram matrix of the short side, from a
 * tall-skinny QR where that has too few digits, or from a Krylov method where it is too large. Whatever returns a
 * status is collective. */
#pragma once

#include "tensor/unfolding.h"

/* Overwrites the dense `vectors`, which has at most as many columns as rows, with the leading left singular vectors of
 * the mode's unfolding. They are orthonormal whatever the unfolding's rank, and their phases do not depend on the grid.
 * `values`, unless NULL, receives as many singular values. */
MUST_CHECK tenfold_status tensor_leading_vectors(slabs x, int mode, const factor *vectors, double *values);
/* As tensor_leading_vectors, for a matrix whose rows are dealt out like those of `vectors`. */
MUST_CHECK tenfold_status factor_leading_vectors(const factor *a, const factor *vectors);
/* Makes each column's first entry of largest magnitude real and positive. */
MUST_CHECK tenfold_status factor_fix_phases(const factor *a);

/* Whether the leading eigenvectors of a Gram matrix have too few digits to stand for singular vectors. Local. */
bool gram_blurs_vectors(int64_t side, double trace, int64_t count, const double *eigenvalues);
/* Whether so few vectors of so long a side go to the Krylov method. */
bool spectrum_suits_krylov(tenfold_dtype type, double workspace_bytes, int64_t side, int64_t count);

/* The same on every process. */
typedef struct spectrum {
    unfolding of;
    int64_t count;
    double *values; /* descending */
    double rest;    /* the sum of the squares of those beyond the count */
    matrix vectors; /* of the short side */
} spectrum;

/* At least twice the values that leave out a sum of squares of `tail`, or all, with the digits that so small a sum
 * needs. `squares` is ‖x‖². The result refers to `x`. */
MUST_CHECK tenfold_status tensor_spectrum(pool *owner, slabs x, int mode, double squares, double tail,
                                          spectrum *result);
/* The sum of the squares of the values from `rank` on. */
double spectrum_tail(const spectrum *s, int64_t rank);
/* The least rank, from 1, whose tail is at most `squares`; or else the count. */
int64_t spectrum_rank(const spectrum *s, double squares);
/* As tensor_leading_vectors. */
MUST_CHECK tenfold_status spectrum_vectors(const spectrum *s, const factor *vectors);

/* How many singular values exceed `tolerance` times the largest. A tolerance of 0 stands for rounding level. */
MUST_CHECK tenfold_status tensor_mode_rank(slabs x, int mode, double tolerance, int64_t *rank);
