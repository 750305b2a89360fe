/* The one guess at the missing entries, from which every model and method starts.
 *
 * A model with columns to spare fits the errors in its gaps as readily as the data, and then never corrects them. So
 * the gaps are filled from a Tucker model that grows. Weaker columns join in only once the gaps have settled under the
 * stronger ones, which keeps the gaps' errors far below whatever is admitted next. */
#pragma once

#include "solve/driver/run.h"

/* Fills the gaps, if there are any. The first call finds the guess, within these ranks: it keeps its progress in the
 * run's section, takes over the data's contractions, and may return RUN_STOPPED. Collective. */
MUST_CHECK tenfold_status guess_gaps(run *r, const int64_t *ranks);
