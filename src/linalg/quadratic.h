/* Small or banded quadratic programs: the minimum of ½ xᵀH x − gᵀx + l1 Σ|xⱼ| for a positive definite H, over all x or
 * over x ≥ 0. A complex problem is posed in its real and imaginary parts. */
#pragma once

#include "base/pool.h"
#include "base/scalar.h"

enum { QUADRATIC_SUMS = 2 };

/* What makes a program one segment of a longer one, which several callers minimise in step. The unknowns come in rows,
 * of which H ties each to the two on either side. A segment holds copies of the two rows before its own and of the two
 * after them, or of as many as there are. What H and g have among the copies does not count. */
typedef struct quadratic_ties {
    int64_t row;         /* unknowns in each; half the band */
    int64_t first_row;   /* of those held, in the whole program */
    int64_t lead, trail; /* unknowns that are copies */
    int64_t joints;      /* the last of its own, which later segments have copies of */

    /* The joints' equations, from this segment's lead on, where it writes its share: the band of a matrix that is laid
     * out like H, with quadratic_joined_band diagonals, and the right-hand side. */
    double *joined, *joined_right;
    double *workspace; /* of quadratic_ties_workspace numbers */

    /* Sums those equations over the segments, clears them, and gives the solution from this segment's lead on. Joints
     * that nothing was written for stay at 0. NULL for all if the sum is singular, or if any segment's interior is. */
    const double *(*solve_joints)(void *context, bool is_singular);
    /* Sums QUADRATIC_SUMS numbers over the segments. Unless `x` is NULL, it gives the other segments the values that
     * they copy, and puts theirs in the same places of `copies`. */
    void (*share)(void *context, const double *x, double *copies, double *sums);
    void *context;
} quadratic_ties;

static inline int64_t quadratic_joined_band(int64_t band) {
    return 2 * band - 1;
}
int64_t quadratic_ties_workspace(int64_t size, int64_t band);

typedef struct quadratic {
    int64_t size, band; /* real unknowns, and H's diagonals on one side of the main one */
    int64_t parts;      /* 2 where neighbours form a complex number, whose 2×2 block of H is a multiple of I */
    double *hessian;    /* see quadratic_entry */
    double *linear;     /* g */
    double l1;
    bool nonneg;
    const quadratic_ties *ties; /* NULL if it stands alone */

    /* Workspace. */
    double *slope, *step, *trial, *trial_slope, *reduced;
    int64_t *support;
} quadratic;

/* With H and g of zeros. */
MUST_CHECK tenfold_status quadratic_create(pool *owner, int64_t size, int64_t band, int64_t parts, quadratic *result);
/* What that takes. */
double quadratic_bytes(int64_t size, int64_t band);

/* H[i, j], for i ≤ j ≤ i + band. */
static inline double *quadratic_entry(const quadratic *q, int64_t i, int64_t j) {
    return &q->hessian[i * q->band + j];
}

/* Goes from `x` to the minimum, whose zeros are exact. From a feasible start the objective never rises. The
 * segments of a program take the same steps, to rounding, wherever it is cut. */
void quadratic_minimise(const quadratic *q, double *x);
