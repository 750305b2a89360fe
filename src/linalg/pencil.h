/* The generalised eigenproblem. As in linalg/factorise.h, rounding can change its results wholesale. */
#pragma once

#include "linalg/matrix.h"

/* Column j of `right` has betas[j] A x = alphas[j] B x, and that of `left` has betas[j] yᴴA = alphas[j] yᴴB. The
 * quotient alpha / beta is the eigenvalue; beta is 0 for an infinite one, and both are for a singular pencil.
 *
 * The vectors have the pencil's type. Where a real pencil has a conjugate pair of eigenvalues, the one with the
 * positive imaginary part comes first, and the pair's two columns are the real and imaginary parts of its vector. */
typedef struct pencil_spectrum {
    double complex *alphas, *betas;
    matrix left, right;
} pencil_spectrum;

/* For square, wide A and B, which are left as they are. */
MUST_CHECK tenfold_status pencil_eigen(pool *owner, matrix a, matrix b, pencil_spectrum *result);
