/* The even or the odd indices of one mode, as a dataset of their own. */
#pragma once

#include "data/dataset.h"

static inline int64_t half_length(int64_t length, int parity) {
    return (length + 1 - parity) / 2;
}

/* A copy in memory, in which each process keeps its own entries. The original's gaps become zeros. Collective. */
MUST_CHECK tenfold_status dataset_of_half(pool *owner, dataset *data, int mode, int parity, dataset **result);
