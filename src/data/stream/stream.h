/* Stream storage: each pass reads the block again, in slabs, but for those that there is room to keep. Rescaling and
 * filling are applied to each slab on its way. */
#pragma once

#include "data/source.h"
#include "data/stream/sizing.h"
#include "io/file.h"
#include "tensor/slice.h"

/* Refuses a tensor beyond the limits of streaming. Local. */
MUST_CHECK tenfold_status stream_check_size(int order, const int64_t *shape, tenfold_dtype type, int64_t processes);

/* Both turn a source with an outline into a streamed one. What they are given must last as long as it does. The first
 * is collective. */
MUST_CHECK tenfold_status stream_file(const piece_reader *file, file_stamp stamp, source *result);
/* The model has the modes that the slice drops. */
MUST_CHECK tenfold_status stream_model(const expansion *values, const slice *part, source *result);

/* The reader of a source whose entries are just those of its file; otherwise NULL. */
const piece_reader *stream_plain_file(const source *from, file_stamp *stamp);
stream_geometry stream_geometry_of_source(const source *from);
