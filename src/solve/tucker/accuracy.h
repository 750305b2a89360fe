/* Tucker by accuracy: the smallest model that keeps the plan's error, over the observed entries and in each scaled
 * slice. */
#pragma once

#include "solve/driver/run.h"

/* Offers the run such a model, which lasts as long as the run. If it is to be packed, it has columns to spare and
 * leaves some of the error. Collective. */
MUST_CHECK tenfold_status tucker_to_accuracy(run *r, model *result);
