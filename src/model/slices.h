/* A PARAFAC2 model: slice k is Bₖ diag(cₖ) Aᵀ, with BₖᵀBₖ = Φ for all k.
 *
 * While it is fitted, it is the CP model of the stacked slices, whose factor 0 has the rows of each Bₖ diag(cₖ). Each
 * slice then lies whole on one process. The user's has the factors C, the stacked Bₖ, and A. It is real. Whatever
 * returns a status is collective. */
#pragma once

#include "model/model.h"
#include "model/stack.h"

/* The layout of stacked slices on which process p has those from first_slices[p] on. For NULL, they are dealt so that
 * each has about as many rows. */
MUST_CHECK tenfold_status slices_layout(team *crew, const stack *slices, const int64_t *first_slices, int64_t columns,
                                        layout *result);

/* The slices, dealt as those rows are. Local. */
MUST_CHECK tenfold_status slices_split(pool *owner, const stack *slices, const split *rows, split *result);

/* This process's slice k of a factor on the stacked rows, where `own` is the slices' split. */
static inline matrix slice_rows(const stack *slices, const split *own, const factor *a, int64_t k) {
    int64_t slice = split_start(own) + k;
    return matrix_rows(a->local, slices->starts[slice] - split_start(&a->rows), stack_length(slices, slice));
}

/* Row k of a matrix that has a square in each row. */
static inline matrix square_in_row(matrix squares, int64_t k, int64_t side) {
    return matrix_over(squares.type, side, side, matrix_at(squares, k, 0));
}

/* Gives C and Φ of a stacked model, or the nearest to them if it is not quite one. Φ has ones on its diagonal. */
MUST_CHECK tenfold_status slices_separate(const model *stacked, bool is_nonneg, const factor *c, matrix phi);

/* From the stacked model in normal form to the user's, and back. The first takes the signs of C from the Bₖ if those
 * `are_nonneg`. */
MUST_CHECK tenfold_status slices_unstack(pool *owner, const model *stacked, bool are_nonneg, bool is_c_nonneg,
                                         model *result);
MUST_CHECK tenfold_status slices_restack(pool *owner, const model *m, const pick *columns, const layout *on,
                                         model *result);
