/* What an analyst should know of a fit before reading its terms. */
#pragma once

#include "solve/driver/run.h"

/* Warns of terms of the run's best fit that have collapsed to zero, and of large ones that cancel each other, and lists
 * them in the summary as "collapsed" and "degenerate". A Tucker model has neither. Collective. */
MUST_CHECK tenfold_status warn_of_terms(run *r);
