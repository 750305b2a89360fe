/* The optimisers' vectors: distributed factors, and small cores that every process holds. Like its parts, a vector is a
 * view. A complex vector counts as a real one of twice the length. */
#pragma once

#include "solve/driver/section.h"

typedef struct unknowns {
    team *team;
    int64_t count;
    factor *parts; /* dense */
} unknowns;

/* A view of the factors, mode by mode, and then of each core as one row. CP's weights are left out. */
MUST_CHECK tenfold_status unknowns_of_model(pool *owner, const model *m, unknowns *result);
/* Zeros, in the shapes of `like`. */
MUST_CHECK tenfold_status unknowns_create(pool *owner, const unknowns *like, unknowns *result);

void unknowns_copy(const unknowns *to, const unknowns *from);
/* y = alpha x + beta y, where a beta of 0 ignores what y held */
void unknowns_axpby(double alpha, const unknowns *x, double beta, const unknowns *y);
/* This process's term of unknowns_inner. */
double unknowns_inner_part(const unknowns *a, const unknowns *b);

/* The rest is collective. Re Σ conj(a) b, the same on every process. */
MUST_CHECK tenfold_status unknowns_inner(const unknowns *a, const unknowns *b, double *product);
/* products[n] = aₙᴴ bₙ, for the factors. */
MUST_CHECK tenfold_status unknowns_cross(const unknowns *a, const unknowns *b, int order, const matrix *products);
/* Keeps the copies of each number equal to the last bit: see dist/alike.h. */
MUST_CHECK tenfold_status unknowns_unify(const unknowns *a);
/* unknowns_create in the section's pool, kept in the section. */
MUST_CHECK tenfold_status unknowns_create_kept(const section *on, const char *name, const unknowns *like,
                                               unknowns *result);
