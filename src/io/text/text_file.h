/* Tensor Toolbox text and FROSTT coordinates. The root parses them, and passes the values on in bounded pieces. */
#pragma once

#include "io/format.h"
#include "io/text/words.h"

/* The state of an archive, on the root. */
typedef struct text_file {
    words text;
    word_place starts[MAX_ORDER + 1]; /* of each array's values */
    int64_t base;                     /* what coordinates count from */
    int64_t promised;                 /* lines of coordinates; -1 if no header says */
} text_file;

/* Finds the order, the shape and the base of coordinates that have no header, and notes any doubt. */
MUST_CHECK tenfold_status coordinates_survey(const archive *file, const tenfold_options *options, array_header *array);
/* Finds the base of coordinates whose header gives only their shape. */
MUST_CHECK tenfold_status coordinates_find_base(text_file *state, array_header *array);
/* Collective. */
MUST_CHECK tenfold_status coordinates_read(const archive *file, int index, const block *wanted);
