/* Sparse storage: each process holds the listed entries of its block. All is collective. */
#pragma once

#include "data/source.h"

/* Makes a source from source_in_memory a sparse one, which takes over the tensor. Local. */
MUST_CHECK tenfold_status source_of_sparse(const sparse_tensor *x, source *result);
/* Lists a file's entries, or for a file that has them all those that are not 0, or not missing. */
MUST_CHECK tenfold_status source_list_file(tensor_file *file, slabs *unlisted, const tenfold_options *options,
                                           source *result);

/* That form, as a source in `owner` with the same files. `result` may be `from`. */
MUST_CHECK tenfold_status source_make_dense(pool *owner, source *from, const char *needs, source *result);
