/* The command project, for models of several parts. Both are collective. */
#pragma once

#include "job/samples.h"

/* New slices get their own profiles and scores, under the model's A and cross products. */
MUST_CHECK tenfold_status project_slices(pool *owner, projection whole, fitted_samples *result);

/* New samples get the scores that suit all the parts that they come in, which are the model's first. The other parts
 * then predict them. */
MUST_CHECK tenfold_status project_coupled(pool *owner, projection whole, fitted_samples *result);
