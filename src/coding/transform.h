/* Transform coding: a Tucker model whose core is quantised,
 *
 *     field = mean + core ×₀ U₀ ×₁ U₁ … + corrections.
 *
 * Each Uₙ is the one of mode_basis.h that leaves the shortest code. The corrections bring the few entries that need it
 * within a bound, as in SPERR (Li, Lindstrom and Clyne, 2023). All is local. */
#pragma once

#include "coding/mode_basis.h"

typedef struct transform {
    const engine *cpu;
    const field *x;
    double mean;
    mode_basis bases[FIELD_ORDER];
    block core;
    spread *magnitudes; /* of the core */
} transform;

/* Chooses the bases for errors of about those squares. Overwrites the free entries. */
MUST_CHECK tenfold_status transform_create(pool *owner, const engine *cpu, const field *x, double squares,
                                           transform *result);

typedef struct transform_outcome {
    double squares;     /* of the errors */
    int64_t core_bytes; /* of the code, before its corrections */
} transform_outcome;

/* Quantises by that step, and corrects the errors above `largest`. With NULL for `to`, it only measures. */
MUST_CHECK tenfold_status transform_encode(const transform *t, double step, double largest, byte_writer *to,
                                           transform_outcome *found);
MUST_CHECK tenfold_status transform_decode(const engine *cpu, byte_reader *from, const field *x);
