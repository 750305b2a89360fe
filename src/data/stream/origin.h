/* Where a streamed source's entries come from: a file, a model, or a file with a model in its gaps. */
#pragma once

#include "io/file.h"
#include "io/pieces.h"
#include "model/expansion.h"
#include "tensor/slice.h"

typedef struct origin {
    const piece_reader *file; /* may be NULL; one with no container reads from memory */
    file_stamp stamp;         /* from before its header was read */
    int64_t passes;           /* that have begun */

    const expansion *model; /* may be NULL */
    slice part;             /* with no file: which of the model's modes the tensor has dropped */
} origin;

/* Returns the status of something that read the file, or a failure if the file is no longer what it was. Local. */
MUST_CHECK tenfold_status origin_check(const origin *from, tenfold_status reading);
/* Adds the model's part to a slab that has the file's. Collective. */
MUST_CHECK tenfold_status origin_complete(const origin *from, const slab *part);
