/* Going back to an earlier step, as a simulation does that restarts. */
#pragma once

#include "archive/writer.h"

/* Commits the archive without the steps after that time. The writer gets the new index, in `owner`. Collective. */
MUST_CHECK tenfold_status writer_rewind(pool *owner, writer *w, double time);
/* Whether a step stays when the archive goes back to `restart`. Local. */
bool time_is_kept(double time, double restart);
