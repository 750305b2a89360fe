/* NumPy-style slices, such as "0:10,::2,-1". */
#pragma once

#include "tensor/slab.h"

typedef struct slice {
    int order;
    range ranges[MAX_ORDER];
    bool dropped[MAX_ORDER]; /* picked by a single index. If every mode is, the last one stays. */
} slice;

/* Tells the index that a word stands for in a mode, or -1. */
typedef struct slice_labels {
    tenfold_status (*find)(const void *state, int mode, const char *word, int64_t *index);
    const void *state;
} slice_labels;

/* NULL selects everything, as do the modes that are left out at the end or in place of "...". A word that the labels
 * know may pick a single index. */
MUST_CHECK tenfold_status slice_parse(slice_labels labels, const char *text, int order, const int64_t *shape,
                                      slice *result);

/* That of the tensor that holds the slice, in C order. Collective. */
MUST_CHECK tenfold_status slice_layout(team *crew, const tenfold_options *options, const slice *part, layout *result);
/* A view of a slab of that tensor that still has the dropped modes. */
slab slice_with_all_modes(const slice *part, const slab *kept);
