/* The entropy coding of a block of *levels*: whole numbers, held as doubles, whose size varies smoothly from place to
 * place. Each is coded given a class from the mean magnitude of its coded neighbours. All is local, and safe in a
 * parallel region. */
#pragma once

#include "linalg/block.h"

/* Numbers that are larger are not coded. */
static const double MOST_LEVEL = 0x1p61;

/* Both take a wide block of any strides. `skipped` is NULL, or has a byte for each entry of a dense, real block. Where
 * that is not 0, the level must be 0, and costs nothing. */
MUST_CHECK tenfold_status levels_encode(pool *owner, const block *levels, const uint8_t *skipped, int64_t *count,
                                        uint32_t **words);
/* Any words decode to something, in time that is in proportion to the block. */
MUST_CHECK tenfold_status levels_decode(int64_t count, const uint32_t *words, const block *levels,
                                        const uint8_t *skipped);
