/* The one use of ScaLAPACK. A build that does not find it defines WITHOUT_SCALAPACK, which leaves it out. */
#pragma once

#include "dist/team.h"

/* The largest eigenvalues, descending, and the dense `vectors`, of a matrix that every process holds with both its
 * triangles. All get the same results, which the caller must verify: ScaLAPACK can return wrong ones, and if it reports
 * a breakdown the vectors are zero. Collective. */
MUST_CHECK tenfold_status scalapack_eigen(team *crew, matrix hermitian, double *values, matrix vectors);
