/* The search for the best minimum under a misfit, on the tensor itself. */
#pragma once

#include "solve/driver/run.h"

/* Makes rough fits, the first from the prepared model `m`, and leaves the best there. That is the run's provisional
 * model meanwhile. It keeps its progress in the section, and may return RUN_STOPPED. Collective. */
MUST_CHECK tenfold_status loss_search(run *r, const section *on, const model *m);
