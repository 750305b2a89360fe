/* The offset and the scale of a user's tensor. */
#pragma once

#include "data/source.h"

/* Means over the modes whose bits are set, and then root mean squares of the slices of a mode, or of none for NO_MODE.
 * Both go by the observed entries. A constant slice gets a scale of 1. It takes a pass for the first and one for the
 * second, and refuses an infinity. Collective. */
MUST_CHECK tenfold_status source_find_scaling(pool *owner, source *from, unsigned centred_modes, int scaled_mode,
                                              scaling **result);
