/* Putting a list of entries in order. Entries that compare alike keep their order, and the work takes eight bytes for
 * each beside the list. */
#pragma once

#include "linalg/entry_list.h"

/* By their keys, which are below `key_count`, and are lost. `counts` receives the number of entries with each. */
MUST_CHECK tenfold_status entries_sort_by_key(const entry_list *list, uint32_t *keys, int64_t key_count,
                                              int64_t *counts);

/* Sets the list's `fibres` to the mode whose fibres have the most entries, if that repays treating them as units. */
MUST_CHECK tenfold_status entries_choose_fibres(entry_list *list);
/* Along a Z-order curve through the modes whose bits are set, which halves the longest of them again and again. Entries
 * that follow each other then use rows of the factors that lie close together, in every mode, and those with the same
 * indices are neighbours. The list's `fibres` are cut only into long pieces. */
MUST_CHECK tenfold_status entries_sort(const entry_list *list, unsigned modes, int threads);
bool entries_agree(const entry_list *list, unsigned modes, int64_t a, int64_t b);
/* Sets the list's `reach`. */
MUST_CHECK tenfold_status entries_find_reach(pool *owner, entry_list *list);

/* The rest is for a list that is sorted in all its modes. An entry with the indices of the one before it, or -1. */
int64_t entries_find_repeat(const entry_list *list);
/* Leaves the sum in place of entries with the same indices. */
void entries_add_repeats(entry_list *list);
/* Takes out those that are NaN. */
void entries_drop_gaps(entry_list *list);
