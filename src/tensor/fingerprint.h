/* Telling one tensor from another. */
#pragma once

#include "tensor/sparse.h"

/* A hash of a tensor's entries and their places, which no grid, storage or memory order affects. Collective. */
MUST_CHECK tenfold_status tensor_fingerprint(slabs x, uint64_t *fingerprint);
/* Another for a sparse tensor, of its listed entries. */
MUST_CHECK tenfold_status sparse_fingerprint(const sparse_tensor *x, uint64_t *fingerprint);
/* The first, for an array that the processes' blocks cover. */
MUST_CHECK tenfold_status blocks_fingerprint(team *crew, const int64_t *shape, const block *own, uint64_t *fingerprint);
