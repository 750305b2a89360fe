/* Orthonormal vectors as levels, by their Householder reflections.
 *
 * Vector j is given in the n − j coordinates that the earlier ones leave. Any levels therefore decode to orthonormal
 * vectors, with no loss of digits, and a square basis takes half the numbers. The vectors are the rows of a wide matrix
 * that has no more rows than columns. All is local. */
#pragma once

#include "linalg/matrix.h"

/* Row j of `levels` receives the n − j levels of vector j in units of steps[j], and then zeros. Overwrites `vectors`.
 */
MUST_CHECK tenfold_status basis_quantise(matrix vectors, const double *steps, matrix levels);
/* Each is as near to the one that was quantised as its step allows, but for its phase. */
MUST_CHECK tenfold_status basis_from_levels(matrix levels, matrix vectors);

/* The transform costs n² for each vector, which beyond this length would outweigh the rest of the packing. */
enum { MOST_COSINE_LENGTH = 4096 };

/* The orthonormal discrete cosine transform (DCT-II) of each row, or its inverse. A smooth vector has few large terms.
 */
MUST_CHECK tenfold_status cosine_transform(pool *owner, matrix rows, bool inverts, matrix *result);
