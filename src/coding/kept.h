/* The decoded pieces of a coded tensor, kept for the next read. Its clones share them. All is local. */
#pragma once

#include "coding/coded.h"

/* From now on it keeps pieces until `owner` is released, in as many of the `bytes` as they need, which it takes off. */
MUST_CHECK tenfold_status coded_keep_pieces(pool *owner, coded *c, double *bytes);
MUST_CHECK tenfold_status coded_share_pieces(pool *owner, const coded *from, coded *clone);

/* NULL if that piece is not kept. */
const block *kept_piece(const coded *c, int64_t index);
/* The pool to decode a piece into if there is room to keep it, and otherwise NULL. */
pool *kept_room(const coded *c, int64_t index);
void kept_add(const coded *c, int64_t index, const block *values);
