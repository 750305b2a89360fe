/* The 95% intervals of a CP model's loadings. */
#pragma once

#include "model/model.h"

typedef struct intervals {
    unsigned modes; /* that have any */
    factor lower[MAX_ORDER], upper[MAX_ORDER];
} intervals;

/* Both are local. The first gives zeros, in the shapes of the model's factors. */
MUST_CHECK tenfold_status intervals_create(pool *owner, const model *m, unsigned modes, intervals **result);
MUST_CHECK tenfold_status intervals_clone(pool *owner, const model *m, const intervals *from, intervals **result);
