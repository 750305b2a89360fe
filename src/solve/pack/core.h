#pragma once

#include "coding/coded.h"
#include "tensor/tensor.h"

/* Quantises and codes a core, which is spread over the team or whole on each of its processes. The result ends with the
 * last slice of each mode that has a level other than 0, and stands for 2^exponent times the core. Collective. */
MUST_CHECK tenfold_status core_encode(pool *owner, team *crew, const tensor *core, tenfold_dtype type, quantiser q,
                                      int exponent, coded **result);
