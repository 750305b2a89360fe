/* PARAFAC2's slices as one matrix, of which each process has whole slices. Its description has the two modes of a
 * slice, and the structure of model/stack.h. All is collective, and each result comes from source_in_memory. */
#pragma once

#include "data/source.h"
#include "model/stack.h"

typedef struct part_files {
    path_list files;
    const char *const *datasets; /* one for each, or NULL */
} part_files;

/* Of a file for each slice. Each process reads its own. */
MUST_CHECK tenfold_status stack_files(team *crew, part_files given, const tenfold_options *options, source *result);

/* Of a tensor whose mode 0 counts the slices, or of a matrix whose description has their lengths. Rows that a slice
 * does not have are left out. The result may share its entries. */
MUST_CHECK tenfold_status stack_tensor(source *from, const tenfold_options *options, source *result);

/* The rest is for this folder. Process p is to have the slices from first[p] on, for about equal sums of `work`. Local.
 */
MUST_CHECK tenfold_status deal_by_work(pool *owner, int64_t count, const double *work, int processes, int64_t **first);

/* Gives the result its layout and the lengths in its description, from those of each process's own slices. */
MUST_CHECK tenfold_status stacked_lay_out(team *crew, int64_t own_count, const int64_t *own_lengths, int64_t columns,
                                          tenfold_dtype type, source *result);

/* Gives it this process's entries, under the whole matrix's indices: as a list where that is cheaper. */
MUST_CHECK tenfold_status stacked_take_entries(entry_store *entries, const tenfold_options *options, source *result);
