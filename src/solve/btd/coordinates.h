/* Gauss-Newton's system in few coordinates.
 *
 * Conjugate gradients never leave the span of each factor's columns and its gradient's. In an orthonormal basis of
 * that span a factor has at most twice as many rows as columns, so each process can iterate alone, with no message. */
#pragma once

#include "solve/optimise/unknowns.h"

typedef struct coordinates {
    int order;
    factor bases[MAX_ORDER];
    unknowns point, gradient, direction; /* on the solo team */
} coordinates;

/* Whether they make an iteration quicker, for a point whose first `order` parts are factors. The same on all processes.
 */
bool coordinates_pay(const unknowns *point, int order);
MUST_CHECK tenfold_status coordinates_create(pool *owner, const unknowns *point, int order, coordinates *result);

/* Finds the bases, and the coordinates of both. Collective. */
MUST_CHECK tenfold_status coordinates_find(const coordinates *c, const unknowns *point, const unknowns *gradient);
/* The direction that its coordinates stand for. Collective. */
MUST_CHECK tenfold_status coordinates_lift(const coordinates *c, const unknowns *direction);
