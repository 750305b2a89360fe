/* An array that lies whole at some offset of a file, read by all processes at once. */
#pragma once

#include "base/encoding.h"
#include "io/pieces.h"

typedef struct flat_array {
    int64_t offset;
    encoding stored;
} flat_array;

/* Refuses a header that promises other than the `available` bytes. */
MUST_CHECK tenfold_status flat_check_size(const array_header *array, encoding stored, int64_t available);

/* Both are collective. */
MUST_CHECK tenfold_status flat_read(team *crew, const char *path, const array_header *array, flat_array place,
                                    const block *wanted);
/* The `read` of a container of one array, whose state is its flat_array. */
MUST_CHECK tenfold_status flat_read_only_array(const container *file, int index, const block *wanted);

/* Completes a reader of the array at that place, which must outlive it. */
void flat_pieces(const flat_array *place, piece_reader *pieces);
/* The `find_pieces` that goes with flat_read_only_array. */
MUST_CHECK tenfold_status flat_pieces_of_only_array(pool *owner, piece_reader *pieces);
