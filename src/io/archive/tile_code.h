/* What the encoder and the decoder of tiles share. */
#pragma once

#include "io/archive/marks.h"
#include "io/archive/tile.h"

typedef enum tile_method {
    TILE_EXACT,
    TILE_LINEAR,     /* its field is its values */
    TILE_LOGARITHMIC /* its field is the logarithms of their magnitudes */
} tile_method;

typedef struct tile_header {
    tile_method method;
    double unit;          /* value = unit × field, or unit × exp(field) */
    double least, most;   /* of the field, between which a decoded entry is held */
    double scale, offset; /* value = scale × stored + offset */
} tile_header;

/* Beside the roles of coding/field.h. A zero is ENTRY_KNOWN, a gap ENTRY_FREE. */
enum { MARK_NEGATIVE = 1, MARK_EXCEPTION = 1 };

/* The tile without its modes of length 1, and with its first modes merged as far as a field needs. */
box field_shape_of(const box *tile);
/* A zero has no logarithm, so there it is free. The result is NULL if all entries are coded. */
MUST_CHECK tenfold_status roles_in_field(pool *owner, tile_method method, int64_t count, const uint8_t *kinds,
                                         const uint8_t **roles);
/* All of a code that is not exact, but its exceptions. */
MUST_CHECK tenfold_status tile_decode_body(const engine *cpu, encoding stored, byte_reader *from, const items *result);
