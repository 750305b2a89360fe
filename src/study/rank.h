/* The command rank: fits of every size up to a limit, and the one that they suggest. */
#pragma once

#include "solve/driver/run.h"

/* The options of a fit of the largest size, and its kind. Local. */
MUST_CHECK tenfold_status rank_largest_fit(pool *owner, const tenfold_options *options, int order, const int64_t *shape,
                                           tenfold_kind *kind, tenfold_options *result);
/* For the plan of that fit: refuses what a study of many cannot do. Local. */
MUST_CHECK tenfold_status rank_check(const plan *job);

enum { RANK_USUAL_STARTS = 3 }; /* for CP, so that their agreement means something */

/* Leaves the suggested model as the run's best. Collective. */
MUST_CHECK tenfold_status choose_rank(run *r);

/* That of the option "kind". Local. */
tenfold_kind rank_kind(const tenfold_options *options);
