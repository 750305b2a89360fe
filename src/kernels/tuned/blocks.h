/* A traversal through a piece in blocks: along the depth first, then along `right`, and then through the slabs. */
#pragma once

#include "kernels/contract_piece.h"
#include "kernels/tuned/vector.h"

typedef struct block {
    int64_t l, d, r;
    int64_t left, depth, right;
} block;

INLINE const scalar *block_start(const piece *part, const block *at) {
    return (const scalar *)part->x + at->l * part->x_left_stride + at->d * part->x_depth_stride + at->r;
}

/* Past the last block, `left` is 0. */
INLINE block next_block(const piece *part, const block *first, block at) {
    at.d += at.depth;
    if (at.d == part->depth) {
        at.d = 0;
        at.r += at.right;
    }
    if (at.r == part->right) {
        at.r = 0;
        at.l += at.left;
    }
    at.left = min64(first->left, part->left - at.l);
    at.depth = min64(first->depth, part->depth - at.d);
    at.right = min64(first->right, part->right - at.r);
    return at;
}
