/* A coupled model. Factor 1 has the factors of all the modes, stacked. Factor 0 has a row for each part, which times
 * the model's weights is that part's. Those are in units in which the parts' squares add up to the objective. */
#pragma once

#include "model/model.h"
#include "model/stack.h"

/* Whole on every process. */
typedef struct coupled_factors {
    const stack *stack;
    matrix weights; /* with the model's own in them */
    matrix rows;
} coupled_factors;

/* Collective. */
MUST_CHECK tenfold_status coupled_gather(pool *owner, const model *m, coupled_factors *result);

/* The next four are local. */
void coupled_scatter(const coupled_factors *from, const model *m);

static inline matrix coupled_mode(const coupled_factors *all, int64_t mode) {
    return matrix_rows(all->rows, all->stack->starts[mode], stack_length(all->stack, mode));
}

/* Fills one factor of a CP model of a part, or all of it, with its weights multiplied by `unit`. */
void coupled_fill_factor(const coupled_factors *from, int64_t part, int mode, const factor *a);
void coupled_fill_part(const coupled_factors *from, int64_t part, double unit, const model *m);

/* Gives each mode unit columns. A column of zeros stays so. Local. */
MUST_CHECK tenfold_status coupled_unit_columns(const coupled_factors *all);

/* Makes a mode's factor constant, so that a match goes by the others. Local. */
void coupled_flatten_mode(const model *m, int64_t mode);

/* For the modes that keep their signs. Very many share the last bit. */
static inline unsigned coupled_mode_bit(int64_t mode) {
    return 1U << min64(mode, 31);
}

/* As model_term_products and model_normalise. Both are collective. */
MUST_CHECK tenfold_status coupled_term_products(pool *owner, const model *a, const model *b, matrix *products);
MUST_CHECK tenfold_status coupled_normalise(const model *m, unsigned keep_signs);
