/* Sparse storage: each process holds the listed entries of its block. All is collective. */
#pragma once

#include "data/source.h"

/* Makes a source from source_in_memory a sparse one, which takes over the tensor. Local. */
MUST_CHECK tenfold_status source_of_sparse(const sparse_tensor *x, source *result);
/* Lists a file's entries. For a file that is not a listing, `unlisted` gives all its entries, of which those that are
 * not 0, or not missing, are kept. Otherwise it is NULL. */
MUST_CHECK tenfold_status source_list_file(tensor_file *file, slabs *unlisted, const tenfold_options *options,
                                           source *result);

/* A dense copy of a sparse source, in `owner` and with the same files. One that would not fit is refused in the name of
 * what `needs` it. `result` may be `from`. */
MUST_CHECK tenfold_status source_make_dense(pool *owner, source *from, const char *needs, source *result);
/* Points `*from` at such a copy, and leaves the sparse source as it is. */
MUST_CHECK tenfold_status source_switch_to_dense(pool *owner, const char *needs, source **from);
