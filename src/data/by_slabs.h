/* The operations of storage.h for any storage, each in one pass over its slabs. */
#pragma once

#include "data/dataset.h"

MUST_CHECK tenfold_status multiply_by_slabs(pool *owner, const dataset *data, const factor *factors, unsigned modes,
                                            tensor *result);
MUST_CHECK tenfold_status squares_by_slabs(const dataset *data, double *squares);
MUST_CHECK tenfold_status residual_by_slabs(const dataset *data, const model *m, bool fills, double *squares);
MUST_CHECK tenfold_status contract_maps_by_slabs(const dataset *data, const model *m, matrix cores, const factor *sums);
MUST_CHECK tenfold_status observed_grams_by_slabs(const dataset *data, const model *m, int mode, const factor *sums);
