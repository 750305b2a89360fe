/* A run's tensor as a small core between orthonormal bases: X ≈ core ×₀ U₀ … ×_{N−1} U_{N−1}. */
#pragma once

#include "solve/driver/run.h"
#include "solve/subspace/cost.h"

typedef struct compression {
    factor bases[MAX_ORDER]; /* dealt out like the data's modes, with the strongest column first */
    tensor core;    /* X ×ₙ Uₙᴴ on the solo team: wide, in C order, and bit for bit the same on every process */
    double outside; /* ‖X‖² − ‖core‖², with only half the digits of the data's type */
} compression;

/* The latest one, which `compress` gives again if it is asked for the same ranks. It starts as zeros. */
typedef struct shared_compression {
    pool memory;
    const compression *latest;
} shared_compression;

/* Columns to spare make the subspaces settle sooner. */
static inline int64_t oversampled_rank(int64_t rank) {
    enum { LEAST_SPARE = 2, RANK_FOR_EACH_SPARE = 5 };
    return rank + max64(LEAST_SPARE, rank / RANK_FOR_EACH_SPARE);
}

/* Cuts the ranks of a core down to what one process can fit quickly: the longest mode first, but none below `least`.
 * False if the core stays too large for every process to hold. Local. */
bool compression_limit_ranks(int order, const int64_t *least, int64_t *ranks);

/* Subspace iteration from a random sketch: three passes over a tensor of order 3 whose spectra fall sharply at `ranks`,
 * and five otherwise. No rank may exceed its mode's length. Missing entries are guessed first.
 *
 * The result lives in on->owner and is kept in the section. It takes over the data's contractions, pauses the run, and
 * may return RUN_STOPPED. Collective. */
MUST_CHECK tenfold_status compress(run *r, const section *on, const int64_t *ranks, const compression **result);

/* Takes a model of the core, the same on every process, to the tensor. A NULL compression has identities for bases.
 * Local. */
void compression_expand(const compression *c, const model *small, const model *m);
/* The same for the root's model. Collective. */
MUST_CHECK tenfold_status compression_lift(const compression *c, const model *small, const model *m);

/* A solver's workspace with the bases and so many copies of the core beside it, or compress's own if that is larger. */
double workspace_with_compression(const job_share *share, const int64_t *ranks, double core_copies, double workspace);
/* The passes of a start that searches on a core of that shape, or for NULL of one that does not. */
double search_start_passes(const job_share *share, const plan *job, const int64_t *core_shape);
