/* Quantising an oversampled model's factors. One process does each mode. All is collective. */
#pragma once

#include "model/packed.h"

typedef struct factor_packer {
    int keeper; /* the rank of the process that has the code */
    factor_code code;
    double *squares; /* of the core's slices */
} factor_packer;

/* Chooses the coordinates that suit about that step. Adds to this process's spread the part of the factor whose errors
 * the core cannot make up for. */
MUST_CHECK tenfold_status factor_packer_create(pool *owner, const model *oversampled, int mode, double step,
                                               spread *magnitudes, factor_packer *result);
/* Quantises all the factors to go with a core of that step, and makes the oversampled model's core against them. `lost`
 * receives the squares that this gives up. */
MUST_CHECK tenfold_status factors_quantise(pool *owner, const model *oversampled, const factor_packer *packers,
                                           double step, tensor *core, double *lost);
/* Codes the first so many columns. */
MUST_CHECK tenfold_status factor_encode(pool *owner, team *crew, const factor_packer *packer, int64_t columns,
                                        coded **result);
