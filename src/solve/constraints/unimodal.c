#include "solve/constraints/unimodal.h"

#include <math.h>

#include "dist/alike.h"
#include "linalg/unimodal.h"

static double *entry_at(matrix a, int64_t row, int64_t column) {
    return (double *)a.data + row * a.stride + column;
}

static tenfold_status keep_own_rows(const factor *a, matrix whole) {
    TRY(team_unify_matrix(a->rows.along.team, whole));
    matrix_copy(a->local, matrix_rows(whole, split_start(&a->rows), a->local.rows));
    return TENFOLD_OK;
}

/* Entry i of DᵀD b, for the second differences D of one column. */
static double roughness_slope(matrix b, int64_t i, int64_t r) {
    double slope = 0;
    for (int64_t middle = max64(1, i - 1); middle <= min64(b.rows - 2, i + 1); middle++)
        slope += (middle == i ? -2 : 1) *
                 (*entry_at(b, middle - 1, r) - 2 * *entry_at(b, middle, r) + *entry_at(b, middle + 1, r));
    return slope;
}

/* The exact minimum over one column, but that ‖D‖² ≤ 16 stands in for the smoothing's curvature. Returns the weighted
 * squares of the change. */
static double update_column(matrix b, const factor_problem *p, const shifts *added, int64_t r,
                            const unimodal_problem *column) {
    const double most_curvature = 16;
    double change = 0;
    for (int64_t i = 0; i < b.rows; i++) {
        double descent = *entry_at(p->right->local, i, r) - p->l1 - (p->ridge ? p->ridge[r] * *entry_at(b, i, r) : 0);
        if (p->smooth > 0) descent -= p->smooth * roughness_slope(b, i, r);
        for (int64_t s = 0; s < b.columns; s++) descent -= *entry_at(b, i, s) * creal(gram_entry(p, i, s, r));
        column->weights[i] = creal(gram_entry(p, i, r, r)) + added->diagonal[r] + most_curvature * p->smooth;
        column->values[i] = *entry_at(b, i, r) + descent / column->weights[i];
    }
    unimodal_fit(column);
    for (int64_t i = 0; i < b.rows; i++) {
        change += column->weights[i] * pow(column->values[i] - *entry_at(b, i, r), 2);
        *entry_at(b, i, r) = column->values[i];
    }
    return change;
}

/* Further rounds need no pass over the tensor. They go on until one moves a tenth as far as the first (Gillis and
 * Glineur, 2012). */
tenfold_status solve_unimodal(const factor *b, const factor_problem *p, const shifts *added) {
    const double work_of_entry = 1000; /* measured, as is the next */
    const double work_of_pair = 50;
    const double small_change = 0.01;
    enum { MOST_ROUNDS = 10 };
    SCOPED_POOL(scratch);
    factor right = {0};
    factor row_grams = {0};
    factor_problem whole = *p;
    matrix all;
    unimodal_problem column;
    whole.right = &right;
    whole.row_grams = p->row_grams ? &row_grams : NULL;
    TRY(work_announce(b->rows.along.team, (double)(b->rows.length * b->local.columns) *
                                              (work_of_entry + work_of_pair * (double)b->local.columns)));
    TRY(factor_gather(&scratch, b, &all));
    TRY(factor_gather(&scratch, p->right, &right.local));
    if (p->row_grams) TRY(factor_gather(&scratch, p->row_grams, &row_grams.local));
    TRY(unimodal_create(&scratch, all.rows, p->nonneg, &column));
    double first_change = 0;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double change = 0;
        for (int64_t r = 0; r < all.columns; r++) change += update_column(all, &whole, added, r, &column);
        if (round == 0) first_change = change;
        if (change <= small_change * first_change) break;
    }
    return keep_own_rows(b, all);
}

static double fit_column(matrix a, int64_t r, double sign, const unimodal_problem *column) {
    for (int64_t i = 0; i < a.rows; i++) column->values[i] = sign * *entry_at(a, i, r);
    return unimodal_fit(column);
}

tenfold_status factor_make_unimodal(const factor *a, bool nonneg, bool *is_flipped) {
    const double rounding = 1e-9;
    SCOPED_POOL(scratch);
    matrix all;
    unimodal_problem column;
    TRY(factor_gather(&scratch, a, &all));
    TRY(unimodal_create(&scratch, all.rows, nonneg, &column));
    for (int64_t r = 0; r < all.columns; r++) {
        /* A monotone column fits both ways, to rounding. */
        if (is_flipped)
            is_flipped[r] = fit_column(all, r, -1, &column) > (1 + rounding) * fit_column(all, r, 1, &column);
        fit_column(all, r, is_flipped && is_flipped[r] ? -1 : 1, &column);
        matrix_copy(matrix_columns(all, r, 1), matrix_over(all.type, all.rows, 1, column.values));
    }
    if (is_flipped) TRY(team_unify(a->rows.along.team, all.columns * (int64_t)sizeof *is_flipped, is_flipped));
    return keep_own_rows(a, all);
}
