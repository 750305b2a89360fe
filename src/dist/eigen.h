/* Hermitian eigenproblems that a team solves together: small ones on its root, and large ones by ScaLAPACK. */
#pragma once

#include "dist/team.h"

/* As matrix_eigen, for the root's dense, positive semidefinite matrix. Its lower triangle, and the others' matrices,
 * may be overwritten. All get the same results. Collective. */
MUST_CHECK tenfold_status team_eigen(pool *owner, team *crew, matrix gram, int64_t count, double *values,
                                     matrix *vectors);

/* Whether the vectors are orthonormal and belong to the values, judged by a random mixture of them. Needs both of the
 * matrix's triangles. */
MUST_CHECK tenfold_status eigen_verify(matrix hermitian, const double *values, matrix vectors, bool *holds);

/* The leading pairs of a small Gram matrix that every process holds, with both triangles. Collective. */
MUST_CHECK tenfold_status team_eigen_together(team *crew, matrix gram, double *values, matrix vectors);
