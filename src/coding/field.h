/* A field: a small array of real numbers, which one thread codes to within a tolerance. It gets the shorter of two
 * codes: that of prediction.h, which suits rough data and bounds on each entry, or that of transform.h, which suits
 * smooth data and bounds on the mean. All is local, and safe in a parallel region. */
#pragma once

#include "coding/bytes.h"
#include "kernels/contract.h"

enum { FIELD_ORDER = 5 }; /* the most modes */

typedef enum entry_role {
    ENTRY_CODED,
    ENTRY_KNOWN, /* the decoder has its value beforehand */
    ENTRY_FREE   /* any value will do */
} entry_role;

typedef struct field {
    block values;         /* dense float64 in C order, from index 0, and of a magnitude that can be squared */
    const uint8_t *roles; /* for each entry, or NULL if all are coded */
} field;

static inline bool entry_is_coded(const field *x, int64_t i) {
    return !x->roles || x->roles[i] == ENTRY_CODED;
}

/* Of the coded entries' errors. One of the two may be infinite. */
typedef struct tolerance {
    double largest, squares;
} tolerance;

/* The most bytes for each entry that coding and decoding take, beside the field. */
enum { FIELD_ENCODING_BYTES = 34, FIELD_DECODING_BYTES = 20 };

/* Overwrites the free entries. The tolerance holds but for rounding, so the caller must check the result. */
MUST_CHECK tenfold_status field_encode(const engine *cpu, const field *x, tolerance allowed, byte_writer *to);
/* Sets the coded entries, and may change the others. */
MUST_CHECK tenfold_status field_decode(const engine *cpu, byte_reader *from, const field *x);
