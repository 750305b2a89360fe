/* The methods for any kind of model under a misfit. */
#pragma once

#include "solve/driver/method.h"

/* The second and third have momentum. The third takes multiplicative steps on a list, where the loss allows. They are
 * cheaper there, and as good far from a minimum. */
extern const method loss_als, extrapolated_loss_als, rough_loss_als;
