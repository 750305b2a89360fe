/* A tile: a box of one variable, which is coded by itself. docs/archive-format.md has the format. All is local, and
 * safe in a parallel region. */
#pragma once

#include "base/encoding.h"
#include "coding/field.h"
#include "description/items.h"
#include "io/archive/tally.h"
#include "io/packing.h"

/* The format allows no more. */
enum { MOST_TILE_ENTRIES = 1 << 24 };

/* The most bytes for each entry that coding and decoding take, beside the tile's own items. */
enum { TILE_ENCODING_BYTES = FIELD_ENCODING_BYTES + 10, TILE_DECODING_BYTES = FIELD_DECODING_BYTES + 10 };

/* How a variable's items stand for real values. */
typedef struct number_form {
    encoding stored;
    packing rules;
} number_form;

/* In the user's units, with NaN in the gaps. */
MUST_CHECK tenfold_status values_of_items(pool *owner, const number_form *form, const items *x, double **values);

/* Bounds on a tile's errors, each of which may be infinite. */
typedef struct promise {
    double largest, relative, rms;
} promise;

/* With no form, it keeps the items exactly. Otherwise `found` tells of what the code decodes to. */
MUST_CHECK tenfold_status tile_encode(const engine *cpu, const number_form *form, promise bounds, const items *x,
                                      byte_writer *to, tally *found);
/* Completes a result whose box and size are set. */
MUST_CHECK tenfold_status tile_decode(pool *owner, const engine *cpu, encoding stored, byte_reader code, items *result);
