/* A factor of a Tucker model as levels for coding/basis.h. All is local. */
#pragma once

#include "coding/spread.h"

/* A factor's flag: its vectors are in the coordinates of the cosine transform. */
enum { PACKED_COSINES = 1 };

typedef struct factor_code {
    uint32_t flags;
    matrix vectors;        /* the factor's columns as rows, in the coordinates that they are coded in */
    matrix levels;         /* from the latest quantising */
    const double *squares; /* of the core's slices */
} factor_code;

/* Chooses the coordinates that suit a core of about that step. */
MUST_CHECK tenfold_status factor_code_create(pool *owner, matrix columns, const double *squares, double step,
                                             factor_code *result);
/* Sets the levels to go with a core of that step, and gives the factor that they stand for. */
MUST_CHECK tenfold_status factor_code_quantise(pool *owner, const factor_code *code, double step, double slice_entries,
                                               matrix *columns);
MUST_CHECK tenfold_status factor_of_levels(pool *owner, matrix levels, uint32_t flags, matrix *columns);
