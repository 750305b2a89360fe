/* Split-half validation: true components show in both halves of the samples. */
#pragma once

#include "solve/driver/run.h"

enum { RANK_USUAL_STARTS = 3 }; /* so that their agreement means something */

/* Refuses a plan whose halves could not be fitted. Local. */
MUST_CHECK tenfold_status split_half_check(const plan *job);
/* Fits the ranks 1 to `count` to the even and the odd indices of the plan's split mode. `scores` receives the match
 * score of each pair over the other modes, or NaN if a half has no signal. Collective. */
MUST_CHECK tenfold_status split_half_scores(run *r, int64_t count, double *scores);
