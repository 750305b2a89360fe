/* The arrays of a MATLAB v5 or v7 file, as MathWorks' "MAT-File Format" lays them out. */
#pragma once

#include "io/mat5/stream.h"

/* Where an array's values are. Plain data. */
typedef struct mat_place {
    mat_frame frame;
    mat_element real_parts; /* the imaginary ones follow, in an element of their own */
} mat_place;

/* Fills in the container's headers, its meta and its state. Local. */
MUST_CHECK tenfold_status mat5_list(pool *owner, container *file);
/* On the process that has listed the file. */
mat_place mat5_place_of(const container *file, int index);
/* Refuses an element that does not hold one number for each entry of the array. */
MUST_CHECK tenfold_status mat5_check_values(const mat_stream *in, const mat_frame *frame, const array_header *array,
                                            const mat_element *values);
