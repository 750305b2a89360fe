/* Filling the gaps so that the tensor compresses well, when its ranks are not known. */
#pragma once

#include "solve/driver/run.h"

/* Leaves values in the gaps that add little to a model which may lose that share of ‖X‖². Keeps its progress in the
 * run's section, and may return RUN_STOPPED. Collective. */
MUST_CHECK tenfold_status complete_for_compression(run *r, double share);
