/* What one pass over a tensor tells, whatever its magnitude. */
#pragma once

#include "tensor/slab.h"

/* The same on every process. */
typedef struct survey {
    bool known;
    int exponent; /* 0 unless squares of the entries would overflow or vanish */
    double norm;  /* of the observed entries, divided by 2^exponent */
    int64_t missing;
    int64_t first_infinity; /* its place in C order, or -1 */
} survey;

/* One process's findings so far. */
typedef struct survey_tally {
    const layout *whole;
    double squares; /* of the entries divided by 2^exponent */
    int exponent;
    double largest; /* among the slabs whose norm is extreme */
    int64_t missing;
    double first_infinity;
} survey_tally;

survey_tally survey_begin(const layout *whole);
/* Takes in a dense block of the tensor. Local. */
void survey_add(survey_tally *tally, const block *own);
/* Whether it has met a gap, or an entry that is too large to compute with. Local. */
bool survey_is_alarmed(const survey_tally *tally, tenfold_dtype type);
/* Both are collective. The tensor may be on a device. */
MUST_CHECK tenfold_status survey_end(const survey_tally *tally, tenfold_dtype type, survey *result);
MUST_CHECK tenfold_status survey_tensor(const tensor *dense, survey *result);

/* Refuses a tensor with an infinite entry, and says where it is. Local. */
MUST_CHECK tenfold_status survey_check_finite(const survey *found, const tensor *outline, const char *name);
MUST_CHECK tenfold_status refuse_infinite_entry(const char *name, int order, const int64_t *index, tenfold_dtype type);

/* Between a dense block as it was given and as the solvers see it: divided by 2^exponent, and with zeros for the
 * missing entries, whose bits are set in `mask` unless that is NULL. Both are local. */
void block_condition(const engine *cpu, const block *own, mask_word *mask, int exponent);
void block_restore(const block *own, const mask_word *mask, int exponent);
