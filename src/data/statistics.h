/* The offset and the scale of a user's tensor. */
#pragma once

#include "data/source.h"

typedef struct scaling_parts {
    bool offset, scale;
} scaling_parts;

/* Finds those parts of a scaling on the source's layout: means over its centred modes, and then root mean squares of
 * the slices of its scaled mode. Both go by the observed entries. A constant slice gets a scale of 1. It takes a pass
 * for the first and one for the second, and refuses an infinity. Collective. */
MUST_CHECK tenfold_status source_complete_scaling(source *from, const scaling *by, scaling_parts unknown);
/* The same for a new one. It has no offset if no bit is set, and no scale for NO_MODE. */
MUST_CHECK tenfold_status source_find_scaling(pool *owner, source *from, unsigned centred_modes, int scaled_mode,
                                              scaling **result);
