/* Small problems that every process solves for itself, from numbers that all hold.
 *
 * Processes with the same libraries, kernels and threads get the same bits, and need no message. Each total then checks
 * a digest of their results. In any other team, and until it has been tested, the root's result is shared. Either way
 * decisions may rest on it. All is collective. */
#pragma once

#include "dist/team.h"

/* Finds out, once, whether the processes round alike. With TENFOLD_MIXED_NODES set, they are taken not to. */
MUST_CHECK tenfold_status team_test_rounding(team *crew);

/* Makes a result that each process has computed the same on all, to the last bit. */
MUST_CHECK tenfold_status team_unify(team *crew, int64_t bytes, void *data);
MUST_CHECK tenfold_status team_unify_matrix(team *crew, matrix dense);
