/* Higher-order orthogonal iteration. */
#pragma once

#include "solve/iterate.h"

/* Both need a model with orthonormal factors. The first takes exact singular vectors, and the second improves the ones
 * that it has. */
extern const method exact_hooi, subspace_hooi;
/* As their settings, it says that the run's tree has the model already, with a pass that the first sweep can use. */
extern const bool hooi_keeps_tree;
