/* How an array that lacks some of a tensor's modes, or has a length of 1 in them, stands for one of its shape. */
#pragma once

#include "description/description.h"
#include "linalg/selection.h"

typedef struct broadcast {
    int modes[MAX_ORDER]; /* the tensor's, for each of the array's; NO_MODE for one of length 1 */
    unsigned repeated;    /* the tensor's other modes */
    selection rows;       /* of the array, in its own order of modes, for the tensor's indices */
} broadcast;

/* Modes go by name and indices by label, where both have them. Otherwise the array has the tensor's last modes, as in
 * NumPy, or if it `leads` the first, as in MATLAB. Local. */
MUST_CHECK tenfold_status broadcast_find(pool *owner, described array, described x, bool by_position, bool leads,
                                         broadcast *result);
/* A view, in the array's modes, of a block that has the tensor's. */
block broadcast_view(const broadcast *how, const block *a);
