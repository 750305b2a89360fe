/* How the terms of a model overlap, from their cores and the cross products Cₙ[r, s] = AₙᵣᴴAₙₛ of their factors. No
 * Kronecker product of those is formed: a core goes through them one mode at a time. */
#pragma once

#include "model/model.h"

/* Numbers in the shapes of the cores, term after term in one row. They are unfolded along some mode: a term's part is
 * Uᵣ = Gᵣ₍ₙ₎ᵀ, with a column for each index of that mode. Along the last mode that is plain C order. */
typedef struct packed_cores {
    int mode;
    matrix row;
} packed_cores;

typedef struct coupling {
    const model *model;
    int order;
    int64_t terms;
    int64_t *first_column[MAX_ORDER], *first_entry; /* of each term, and then the totals */
    matrix grams[MAX_ORDER];                        /* AₙᴴAₙ */
    double ridge;      /* each term's overlap with itself counts 1 + ridge times, for a penalty on its squares */
    matrix buffers[2]; /* for a core on its way, in turns */
    team *sharers;     /* of the pairs of terms: the model's team, or the solo one where a message would take longer */
} coupling;

/* Leaves the Gram matrices to the caller. */
MUST_CHECK tenfold_status coupling_create(pool *owner, const model *m, coupling *result);

static inline int64_t coupling_rank(const coupling *c, int64_t term, int mode) {
    return c->first_column[mode][term + 1] - c->first_column[mode][term];
}

static inline int64_t coupling_entries(const coupling *c, int64_t term) {
    return c->first_entry[term + 1] - c->first_entry[term];
}

static inline double coupling_weight(const coupling *c, int64_t r, int64_t s) {
    return r == s ? 1 + c->ridge : 1;
}

/* A term's part of a matrix with the columns of a mode's factor. */
static inline matrix term_columns(const coupling *c, matrix a, int mode, int64_t term) {
    return columns_of_term(a, c->first_column[mode], term);
}

/* The block [r, s] of a matrix like a mode's Gram matrix. */
static inline matrix term_block(const coupling *c, matrix a, int mode, int64_t r, int64_t s) {
    return term_columns(c, matrix_rows(a, c->first_column[mode][r], coupling_rank(c, r, mode)), mode, s);
}

MUST_CHECK tenfold_status packed_create(pool *owner, const coupling *c, int mode, packed_cores *result);
/* Uᵣ, and the same numbers as a core. */
matrix packed_term(const coupling *c, packed_cores cores, int64_t term);
block packed_block(const coupling *c, packed_cores cores, int64_t term);
/* From and to the model's cores. */
void pack_cores(const coupling *c, packed_cores to);
void unpack_cores(const coupling *c, packed_cores from);

/* Multiplies a core's slowest mode and makes it the fastest, so that every mode takes a single matrix product. The
 * other modes have `rest` entries, and op(by) has a row for each index of that one. */
static inline void coupling_rotate(const void *from, int64_t rest, matrix by, transpose op, void *to) {
    int64_t depth = op == PLAIN ? by.rows : by.columns, columns = op == PLAIN ? by.columns : by.rows;
    matrix_multiply(1, matrix_over(by.type, depth, rest, from), TRANSPOSED, by, op, 0,
                    matrix_over(by.type, rest, columns, to));
}

/* Takes a core of term s to the columns of term r: it multiplies by Cₙ[r, s] in every mode but `mode`, which is the
 * last of the input and the first of the result. That is one row, and lasts until the next call. */
matrix coupling_carry(const coupling *c, int64_t r, int64_t s, int mode, const void *core);

/* The counted work of carrying every term to every other. */
double coupling_work(const coupling *c);

static inline bool coupling_has_pair(const coupling *c, int64_t pair) {
    return pair % c->sharers->all.size == c->sharers->all.rank;
}

/* Vₙ of the normal equations Aₙ Vₙ = Mₙ, for the mode along which `cores` are unfolded. Collective. */
MUST_CHECK tenfold_status coupling_others(const coupling *c, packed_cores cores, matrix others);
