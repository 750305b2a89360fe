/* Going on from the model of a checkpoint whose state is of another version. */
#pragma once

#include "solve/checkpoint/checkpoint.h"

/* Poses the run anew, as a fit from that model. If the model was final and its solver cannot start from one, that
 * leaves it in r->best, and there is nothing to solve. Does nothing if nothing was inherited. Collective. */
MUST_CHECK tenfold_status checkpoint_hand_over(const checkpoint *file, run *r);
