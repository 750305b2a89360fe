/* Some entries of a tile, as a mask, and with their exact items. `flags` has a byte for each entry of `shape`, which is
 * `mark` at those entries. All is local. */
#pragma once

#include "description/items.h"

MUST_CHECK tenfold_status put_mask(byte_writer *to, const box *shape, const uint8_t *flags, uint8_t mark);
/* Leaves the other flags as they are. */
MUST_CHECK tenfold_status get_mask(byte_reader *from, const box *shape, uint8_t *flags, uint8_t mark);

/* The items that `x` has there. */
MUST_CHECK tenfold_status put_marked_items(byte_writer *to, const items *x, const uint8_t *flags, uint8_t mark);
MUST_CHECK tenfold_status get_marked_items(byte_reader *from, const items *x, const uint8_t *flags, uint8_t mark);
