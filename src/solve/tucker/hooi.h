/* Higher-order orthogonal iteration. */
#pragma once

#include "solve/driver/iterate.h"

/* Both need a model with orthonormal factors. The first takes exact singular vectors, and the second improves the ones
 * that it has. */
extern const method exact_hooi, subspace_hooi;
