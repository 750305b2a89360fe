/* Tensor Toolbox text and FROSTT coordinates. The root parses the headers, and the arrays that list every value. */
#pragma once

#include "io/format.h"
#include "io/text/words.h"

/* Coordinates that Tenfold has written begin with this comment. It goes on with "3x4x5 index-base=1 unlisted=zero". */
#define COORDINATES_HEADING "# tenfold shape="

/* What is known of coordinates before their first line. Plain data. */
typedef struct coordinates_header {
    text_place start;
    bool has_shape, has_base, says_unlisted, unlisted_are_missing;
    int64_t base;
    int64_t promised; /* lines; -1 if no header says */
    bool lacks_values;
} coordinates_header;

/* Completes that of a file with no Tensor Toolbox header, and the array's order, from its first line. Local. */
MUST_CHECK tenfold_status coordinates_read_heading(const container *file, const tenfold_options *options, words *text,
                                                   coordinates_header *header, array_header *array);
/* Makes the container's listing, and completes its array. Collective. */
MUST_CHECK tenfold_status coordinates_open(pool *owner, const tenfold_options *options, coordinates_header header,
                                           container *file);
