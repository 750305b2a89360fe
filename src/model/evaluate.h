/* A model's values beside a tensor's, computed tile by tile. The model is on the whole tensor's layout. A slab may be
 * on a device. All are collective. */
#pragma once

#include "model/model.h"

/* x = model */
MUST_CHECK tenfold_status model_reconstruct(const model *m, const tensor *x);

/* Adds this process's ‖x − model‖² over the slab's observed entries to `squares`, true to rounding level. If it
 * `fills`, the missing entries get the model's values. */
MUST_CHECK tenfold_status model_compare(const model *m, const slab *part, bool fills, double *squares);

/* What is put in the missing entries. */
typedef struct filling {
    const model *model; /* its values, or for NULL the constant */
    double constant;
    double momentum; /* if not 0, each entry x moves on to x + momentum (x − the model's value) */
} filling;

MUST_CHECK tenfold_status slab_fill(const slab *part, const filling *with);
