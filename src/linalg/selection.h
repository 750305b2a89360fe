/* A selection makes a new tensor of some of an old one's indices, with the modes and the indices in any order. */
#pragma once

#include "linalg/block.h"

/* One mode of the new tensor. Where an index lies outside the old tensor, nothing is selected. */
typedef struct pick {
    int mode; /* of the old tensor */
    range indices;
    const int64_t *list; /* if set, these are the indices, and `indices` only counts them */
} pick;

typedef struct selection {
    int order;
    pick picks[MAX_ORDER];
} selection;

selection selection_of_all(int order, const int64_t *shape);
selection selection_of_ranges(int order, const range *ranges);
MUST_CHECK tenfold_status selection_clone(pool *owner, const selection *s, const selection **result);

static inline int64_t pick_index(const pick *p, int64_t i) {
    return p->list ? p->list[i] : p->indices.start + i * p->indices.step;
}

/* The new tensor's bits for a set of the old one's modes. */
unsigned selection_modes(const selection *s, unsigned old_modes);
static inline int selection_mode(const selection *s, int old_mode) {
    return __builtin_ctz(selection_modes(s, 1U << old_mode));
}

/* The selection for an array that has a length of 1 in those old modes. */
selection selection_collapsed(const selection *s, unsigned old_modes);
bool selection_has_lists(const selection *s);

/* A list is no view of a block, so selecting takes two steps. The first is a view of what a block holds of the new
 * tensor, but that the modes with lists keep their old indices. */
block block_select(const block *a, const selection *s);
/* The box of such a view that a box of the new tensor needs. */
box selection_span(const selection *s, const box *wanted);
/* The second step cuts that view into views of the new tensor, and hands over those within `wanted`. */
typedef tenfold_status block_action(const block *values, void *job);
MUST_CHECK tenfold_status block_visit_lists(const block *view, const selection *s, const box *wanted,
                                            block_action *action, void *job);
/* An action whose job is the block to copy into. */
block_action block_copy_into;

/* A view of a block of the new tensor with its modes in the old order. */
block block_in_old_modes(const block *a, const selection *s);
