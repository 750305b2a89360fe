/* The distributed sparse tensor: a layout, and the listed entries of this process's block. A view. Whatever returns a
 * status is collective. */
#pragma once

#include "linalg/entry_list.h"
#include "tensor/slab.h"

typedef struct sparse_tensor {
    layout layout;
    entry_list local; /* sorted (linalg/entry_sort.h), with no repeats */
    double listed;    /* on all the processes */
    bool unlisted_are_missing;
} sparse_tensor;

/* What becomes of entries with the same indices. */
typedef struct repeat_rule {
    enum { REPEATS_ADD, REPEATS_ARE_REFUSED } kind;
    /* May be NULL. Refuses the entry in the words of its file. Collective. */
    tenfold_status (*refuse)(void *context, const int64_t *index);
    void *context;
} repeat_rule;

/* Makes a tensor of entries that any process may have, under the whole tensor's box. It uses the option "grid", and
 * takes over the store. Where unlisted entries are missing, those that are NaN are taken out. */
MUST_CHECK tenfold_status sparse_assemble(pool *owner, team *crew, const tenfold_options *options, entry_store *entries,
                                          bool unlisted_are_missing, repeat_rule repeats, sparse_tensor *result);
/* Its last step, for a result that has its layout and its rule for unlisted entries. Each process brings the entries
 * of its own block, under the whole tensor's indices. */
MUST_CHECK tenfold_status sparse_settle(pool *owner, entry_store *entries, repeat_rule repeats, sparse_tensor *result);

/* Sends such entries to the processes whose blocks they lie in, on the layout of a sparse tensor. */
MUST_CHECK tenfold_status sparse_send_to_layout(const layout *on, entry_store *entries);
/* Gives every process the indices of the lowest one that `has` any, and says whether there is one. */
MUST_CHECK tenfold_status team_pick_index(team *crew, bool *has, int64_t *index);

/* A number below 2⁶⁰ that stands for a place, as the index of a random number. */
static inline int64_t place_digest(int order, const int64_t *index) {
    return (int64_t)(digest_of(0, order * (int64_t)sizeof *index, index) >> 4U);
}

/* Makes a slab, which has no layout, that of a single entry. Local. */
static inline void slab_take_entry(slab *part, const entry_list *list, int64_t entry) {
    part->x.local = entries_block(list, entry);
    part->place = part->x.local.box;
}

/* A pass in dense slabs, with zeros or NaN in the places that are not listed. It takes as long as there are places. */
MUST_CHECK tenfold_status sparse_visit(const sparse_tensor *x, slab_action *action, void *job);
/* As tensor_leading_vectors, or where entries are missing a guess at that. */
MUST_CHECK tenfold_status sparse_leading_vectors(const sparse_tensor *x, int mode, const factor *vectors);
/* The entries in each slice of a mode, on every process. */
MUST_CHECK tenfold_status sparse_count_by_slice(pool *owner, const sparse_tensor *x, int mode, double **counts);
