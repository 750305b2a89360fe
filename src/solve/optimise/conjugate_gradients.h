/* Preconditioned conjugate gradients, with no matrix. */
#pragma once

#include "solve/optimise/unknowns.h"

/* result = A v, for a positive semidefinite A. Collective. */
typedef tenfold_status linear_map(void *context, const unknowns *v, const unknowns *result);

typedef struct linear_system {
    void *context;
    linear_map *multiply;
    linear_map *precondition; /* about the inverse of the system's matrix, or NULL */
    double shift;             /* the system's matrix is A + shift I */
    double tolerance;         /* of the residual, relative to the first, in the preconditioner's norm */
    int most_iterations;
    /* Workspace. The residual may have fewer parts than the others and the solution. Their further parts are linear
     * images of the first ones, which `precondition` makes and `multiply` may read. */
    unknowns residual, search, image;
} linear_system;

MUST_CHECK tenfold_status linear_system_allocate(pool *owner, const unknowns *like, linear_system *system);

/* Overwrites x with an approximate solution of (A + shift I) x = b, starting from zero. Leaves what is left of b in
 * system->residual, which may be b itself. Collective. */
MUST_CHECK tenfold_status conjugate_gradients(const linear_system *system, const unknowns *b, const unknowns *x);
