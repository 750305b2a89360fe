/* Where the missing entries lie. Both calls are collective. */
#pragma once

#include "solve/run.h"

/* Warns of slices that have no observed entry. */
MUST_CHECK tenfold_status missing_survey(run *r);

/* Whether the gaps lie as if each entry had been dropped on its own, and not in bands or fibres. It goes by a sample
 * that no grid or memory order affects. */
MUST_CHECK tenfold_status missing_is_scattered(const dataset *data, bool *result);
