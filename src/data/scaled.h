/* A user's tensor, centred and scaled, as a source of its own. */
#pragma once

#include "data/source.h"

/* Each pass applies the scaling to the slabs on their way, so the original is neither copied nor changed. Only one that
 * `may_be_overwritten` is scaled in place, and restored to within rounding when `owner` is released. Collective. */
MUST_CHECK tenfold_status source_scaled(pool *owner, source *from, scaling *by, source **result);
