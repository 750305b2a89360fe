/* Centring and scaling: a tensor in the user's units is offset + scale × the tensor that is fitted. */
#pragma once

#include "dist/layout.h"
#include "linalg/selection.h"

typedef struct scaling {
    unsigned centred_modes; /* along which the offset does not vary; all of them if it is 0 */
    block offset;           /* wide, in C order: this process's box, collapsed in those modes */
    int scaled_mode;        /* or NO_MODE */
    block scale;            /* real, wide and whole, with an extent of 1 in the other modes */
    bool *is_constant;      /* whether each slice was found to be, and so got a scale of 1 */
} scaling;

/* An offset of zeros and a scale of ones. Local. */
MUST_CHECK tenfold_status scaling_create(pool *owner, const layout *on, tenfold_dtype type, unsigned centred_modes,
                                         int scaled_mode, scaling **result);
/* Whether it has an offset at all. Local, and the same on every process. */
bool scaling_is_centred(const scaling *s);
/* The slice that one of this process's offsets lies in. Local. */
int64_t scaling_slice_of_cell(const scaling *s, int64_t cell);
/* The largest offset that this process has, and the largest scale, among the slices that are not constant. Local. */
double scaling_largest_offset(const scaling *s);
double scaling_largest_scale(const scaling *s);
/* Whether this process is the first of those that hold the same offsets. Local. */
bool scaling_is_primary(const scaling *s, const layout *on);
/* A copy for a selection, or for NULL the whole, on another layout. Collective. */
MUST_CHECK tenfold_status scaling_move(pool *owner, const scaling *s, const layout *from, const selection *selected,
                                       tenfold_dtype type, const layout *to, scaling **result);

/* The rest is local, and takes a part of this process's block under the whole tensor's indices. `s` may be NULL. */
typedef struct spread_scaling {
    block offset, scale;
} spread_scaling;

/* Views of the two that cover the block. */
spread_scaling scaling_spread(const scaling *s, const block *over);
/* x = (x − offset) / scale */
void scaling_apply(const scaling *s, const block *x);
/* x = offset + scale 2^exponent x */
void scaling_undo(const scaling *s, int exponent, const block *x);
