#include "model/coupled.h"

#include <math.h>

#include "dist/collectives.h"

tenfold_status coupled_gather(pool *owner, const model *m, coupled_factors *result) {
    result->stack = m->size.stack;
    TRY(factor_gather(owner, &m->factors[0], &result->weights));
    matrix_scale_columns(result->weights, m->weights);
    return factor_gather(owner, &m->factors[1], &result->rows);
}

static void take_own_rows(const factor *a, matrix whole) {
    matrix_copy(a->local, matrix_rows(whole, split_start(&a->rows), a->local.rows));
}

void coupled_scatter(const coupled_factors *from, const model *m) {
    take_own_rows(&m->factors[0], from->weights);
    take_own_rows(&m->factors[1], from->rows);
    for (int64_t r = 0; r < m->size.terms; r++) m->weights[r] = 1;
}

void coupled_fill_factor(const coupled_factors *from, int64_t part, int mode, const factor *a) {
    const pick *rows = &from->stack->parts[part].rows.picks[mode];
    matrix whole = coupled_mode(from, rows->mode);
    if (!rows->list) take_own_rows(a, whole);
    for (int64_t i = 0; rows->list && i < a->local.rows; i++)
        matrix_copy(matrix_rows(a->local, i, 1), matrix_rows(whole, rows->list[split_start(&a->rows) + i], 1));
}

void coupled_fill_part(const coupled_factors *from, int64_t part, double unit, const model *m) {
    for (int n = 0; n < m->layout.order; n++) coupled_fill_factor(from, part, n, &m->factors[n]);
    for (int64_t r = 0; r < m->size.terms; r++) m->weights[r] = unit * creal(matrix_get(from->weights, part, r));
}

/* Multiplies a mode's columns, and divides the weights of the parts that have it. Overwrites `by`. */
static void move_scale(const coupled_factors *all, int64_t mode, double *by) {
    matrix_scale_columns(coupled_mode(all, mode), by);
    for (int64_t r = 0; r < all->rows.columns; r++) by[r] = 1 / by[r];
    for (int64_t k = 0; k < all->stack->part_count; k++)
        for (int n = 0; n < all->stack->parts[k].rows.order; n++)
            if (all->stack->parts[k].rows.picks[n].mode == mode)
                matrix_scale_columns(matrix_rows(all->weights, k, 1), by);
}

tenfold_status coupled_unit_columns(const coupled_factors *all) {
    for (int64_t mode = 0; mode < all->stack->count; mode++) {
        SCOPED_POOL(scratch);
        double *by = NULL;
        TRY(POOL_NEW(&scratch, all->rows.columns, &by));
        matrix_add_column_products(coupled_mode(all, mode), coupled_mode(all, mode), by);
        for (int64_t r = 0; r < all->rows.columns; r++) by[r] = by[r] > 0 ? 1 / sqrt(by[r]) : 1;
        move_scale(all, mode, by);
    }
    return TENFOLD_OK;
}

void coupled_flatten_mode(const model *m, int64_t mode) {
    const stack *modes = m->size.stack;
    const factor *a = &m->factors[1];
    for (int64_t i = 0, row = split_start(&a->rows); i < a->local.rows; i++, row++)
        if (row >= modes->starts[mode] && row < modes->starts[mode + 1])
            matrix_fill(matrix_rows(a->local, i, 1), 1 / sqrt((double)stack_length(modes, mode)));
}

static tenfold_status pick_rows(pool *owner, const coupled_factors *from, const pick *rows, matrix *result) {
    matrix whole = *result = coupled_mode(from, rows->mode);
    if (rows->list) TRY(matrix_create(owner, whole.type, rows->indices.count, whole.columns, result));
    for (int64_t i = 0; rows->list && i < result->rows; i++)
        matrix_copy(matrix_rows(*result, i, 1), matrix_rows(whole, rows->list[i], 1));
    return TENFOLD_OK;
}

tenfold_status coupled_term_products(pool *owner, const model *a, const model *b, matrix *products) {
    SCOPED_POOL(scratch);
    coupled_factors both[2];
    TRY(coupled_gather(&scratch, a, &both[0]));
    TRY(coupled_gather(&scratch, b, &both[1]));
    TRY(matrix_create(owner, both->rows.type, a->size.terms, b->size.terms, products));
    for (int64_t k = 0; k < both->stack->part_count; k++) {
        SCOPED_POOL(of_part);
        const selection *rows = &both->stack->parts[k].rows;
        matrix product;
        TRY(matrix_product(&of_part, matrix_rows(both[0].weights, k, 1), TRANSPOSED, matrix_rows(both[1].weights, k, 1),
                           PLAIN, &product));
        for (int n = 0; n < rows->order; n++) {
            matrix factors[2];
            for (int i = 0; i < 2; i++) TRY(pick_rows(&of_part, &both[i], &rows->picks[n], &factors[i]));
            TRY(matrix_product(&of_part, factors[0], TRANSPOSED, factors[1], PLAIN, factors));
            matrix_hadamard(product, *factors);
        }
        matrix_axpby(1, product, 1, *products);
    }
    return team_share_matrix(a->layout.team, *products);
}

/* The first mode that the part alone has and whose signs are free, or NO_MODE. */
static int find_carrier(const stack *of, int64_t part, unsigned keep_signs) {
    for (int n = 0; n < of->parts[part].rows.order; n++) {
        int mode = of->parts[part].rows.picks[n].mode;
        if (stack_parts_with(of, mode) == 1 && !(keep_signs & coupled_mode_bit(mode))) return mode;
    }
    return NO_MODE;
}

/* Each column's largest entry is positive, but in a part's carrier, which keeps that part's weight so. */
static void fix_signs(const coupled_factors *all, unsigned keep_signs, double *signs) {
    for (int64_t mode = 0; mode < all->stack->count; mode++) {
        matrix a = coupled_mode(all, mode);
        for (int64_t r = 0; r < a.columns; r++) {
            double leading = 0;
            for (int64_t i = 0; i < a.rows; i++)
                if (cabs(matrix_get(a, i, r)) > fabs(leading)) leading = creal(matrix_get(a, i, r));
            signs[r] = leading < 0 && !(keep_signs & coupled_mode_bit(mode)) ? -1 : 1;
        }
        move_scale(all, mode, signs);
    }
    for (int64_t k = 0; k < all->stack->part_count; k++) {
        int carrier = find_carrier(all->stack, k, keep_signs);
        for (int64_t r = 0; r < all->weights.columns; r++)
            signs[r] = creal(matrix_get(all->weights, k, r)) < 0 ? -1 : 1;
        if (carrier != NO_MODE) move_scale(all, carrier, signs);
    }
}

tenfold_status coupled_normalise(const model *m, unsigned keep_signs) {
    SCOPED_POOL(scratch);
    coupled_factors all;
    TRY(coupled_gather(&scratch, m, &all));
    TRY(coupled_unit_columns(&all));
    fix_signs(&all, keep_signs, m->weights);
    coupled_scatter(&all, m);
    return factor_normalise(&m->factors[0], m->weights);
}
