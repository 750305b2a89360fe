/* What an analyst should know of a fit before reading its terms. */
#pragma once

#include "solve/driver/run.h"

/* Warns of the run's best fit: of terms that have collapsed to zero and large ones that cancel each other, which it
 * lists in the summary as "collapsed" and "degenerate"; of gaps that are not determined; and of a fit cut short.
 * Collective. */
MUST_CHECK tenfold_status diagnose(run *r);
