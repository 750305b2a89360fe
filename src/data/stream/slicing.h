/* A slice of a streamed file, without a pass over all of it. */
#pragma once

#include "data/source.h"

/* Whether the source's entries can be read in any order. Local. */
bool stream_reads_slices(const source *from);
/* Fills a block that has the indices of the slice. Only the chunks that hold some of it are read. Local. */
MUST_CHECK tenfold_status stream_read_slice(const source *from, const range *ranges, const block *wanted);
