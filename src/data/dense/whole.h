/* The operations of a storage that holds its block whole, in the host's memory or a device's. Its state begins with
 * that one slab. */
#pragma once

#include "data/dataset.h"

MUST_CHECK tenfold_status whole_fill(const dataset *data, const filling *with);
MUST_CHECK tenfold_status whole_contract(const dataset *data, int mode, const factor *result);
MUST_CHECK tenfold_status whole_multiply(pool *owner, const dataset *data, const factor *factors, unsigned modes,
                                         tensor *result);
MUST_CHECK tenfold_status whole_residual(const dataset *data, const model *m, bool fills, double *squares);
