/* The entropy coding of a block of *levels*: whole numbers, held as doubles, whose size varies smoothly from place to
 * place. Each is coded given a class from the mean magnitude of its coded neighbours. All is local, and safe in a
 * parallel region. */
#pragma once

#include "linalg/block.h"

/* Numbers that are larger are not coded. */
static const double MOST_LEVEL = 0x1p61;

/* Both take a wide block of any strides. */
MUST_CHECK tenfold_status levels_encode(pool *owner, const block *levels, int64_t *count, uint32_t **words);
/* Any words decode to something, in time that is in proportion to the block. */
MUST_CHECK tenfold_status levels_decode(int64_t count, const uint32_t *words, const block *levels);
