/* A mode's unfolding, met through its short side. With S standing for the unfolding if it is wide and for its transpose
 * if it is tall, S is never formed: its columns are exchanged and converted to double precision in bounded panels.
 * For a tensor on a device they are made and multiplied there, but for the QR. Whatever takes an unfolding and returns
 * a status is collective. */
#pragma once

#include "tensor/slab.h"

/* The least columns in a panel: each must repay a pass over a square matrix, or over a thin one. */
enum { PANEL_FOR_SQUARE = 264, PANEL_FOR_THIN = 24 };

typedef struct unfolding {
    slabs x;
    int mode;
    bool is_tall;
    int64_t side; /* the rows of S */
} unfolding;

unfolding unfolding_of(slabs x, int mode);
/* The length of the short side, from the shape alone. */
int64_t unfolding_side(int order, const int64_t *shape, int mode);

/* The upper triangle of S Sᴴ, on the root. The others get room for it. */
MUST_CHECK tenfold_status unfolding_gram(pool *owner, const unfolding *u, matrix *gram);
/* A lower triangle with L Lᴴ = S Sᴴ, on the root, by a tall-skinny QR. It costs twice the arithmetic of the Gram
 * matrix, and keeps all the digits of the singular values. */
MUST_CHECK tenfold_status unfolding_triangle(pool *owner, const unfolding *u, matrix *triangle);
/* The dense `result` = S Sᴴ q on the root, in one pass, where every process holds `q`. */
MUST_CHECK tenfold_status unfolding_apply_gram(const unfolding *u, matrix q, matrix result);
/* For a tall unfolding: the dense `result` = Sᵀ conj(w), where every process holds `w`. */
MUST_CHECK tenfold_status unfolding_multiply(const unfolding *u, matrix w, const factor *result);
