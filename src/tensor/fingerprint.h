/* Telling one tensor from another. */
#pragma once

#include "tensor/slab.h"

/* A hash of a tensor's entries and their places, which no grid, storage or memory order affects. Collective. */
MUST_CHECK tenfold_status tensor_fingerprint(slabs x, uint64_t *fingerprint);
