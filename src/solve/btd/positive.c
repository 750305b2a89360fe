#include "solve/btd/positive.h"

#include <math.h>

#include "dist/collectives.h"
#include "linalg/factorise.h"
#include "model/normal_form.h"

static matrix square_core(const model *m, int64_t term) {
    const block *core = &m->cores[term];
    return matrix_over(core->type, core->box.extent[0], core->box.extent[1], core->data);
}

/* Negative entries leave a trace, so that no column vanishes. */
static void fold_negatives(matrix a) {
    const double trace = 0.01;
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.columns; j++) {
            double value = creal(matrix_get(a, i, j));
            matrix_set(a, i, j, value < 0 ? -trace * value : value);
        }
}

/* masses[0] and masses[1] are the sums of the squares of a column's positive and negative entries. A mode that is free
 * has 1 for both, since either sign suits it. */
static tenfold_status weigh_signs(const factor *column, bool nonneg, double *masses) {
    matrix own = factor_share(column);
    masses[0] = masses[1] = !nonneg;
    if (!nonneg) return TENFOLD_OK;
    for (int64_t i = 0; i < own.rows; i++) {
        double value = creal(matrix_get(own, i, 0));
        masses[value < 0] += value * value;
    }
    return team_total(column->rows.along.team, 2, masses);
}

static tenfold_status is_feasible(const model *m, const mode_constraint *modes, bool *feasible) {
    bool flawed = false;
    for (int n = 0; n < 3; n++)
        for (int64_t i = 0; modes[n].nonneg && i < m->factors[n].local.rows; i++)
            for (int64_t j = 0; j < m->factors[n].local.columns; j++)
                flawed |= creal(matrix_get(m->factors[n].local, i, j)) < 0;
    for (int64_t r = 0; (modes[0].nonneg || modes[1].nonneg) && r < m->size.terms; r++) {
        matrix core = square_core(m, r);
        for (int64_t i = 0; i < core.rows; i++)
            for (int64_t j = 0; j < core.columns; j++)
                flawed |= i == j ? creal(matrix_get(core, i, j)) < 0 : matrix_get(core, i, j) != 0;
    }
    TRY(team_any(m->layout.team, &flawed));
    *feasible = !flawed;
    return TENFOLD_OK;
}

/* Turns a term's orthonormal columns into the singular vectors of its map. */
static tenfold_status diagonalise_core(const model *m, int64_t term) {
    SCOPED_POOL(scratch);
    matrix core = square_core(m, term);
    matrix turns[2];
    double *values = NULL;
    TRY(matrix_svd(&scratch, core, &turns[0], &values, &turns[1]));
    matrix_zero(core);
    for (int64_t l = 0; l < core.rows; l++) matrix_set(core, l, l, values[l]);
    TRY(team_share_matrix(m->layout.team, core));
    for (int n = 0; n < 2; n++) {
        matrix columns = model_term_factor(m, term, n).local;
        matrix turned;
        TRY(team_share_matrix(m->layout.team, turns[n]));
        TRY(matrix_product(&scratch, columns, PLAIN, turns[n], n ? TRANSPOSED : PLAIN, &turned));
        matrix_copy(columns, turned);
    }
    return TENFOLD_OK;
}

/* Chooses the signs of a term's profile, and of each pair of its map's singular vectors, that leave the most entries
 * positive. Flipping the profile flips the whole map, so the map's leading pair counts in that choice. */
static tenfold_status choose_signs(const model *m, int64_t term, const mode_constraint *modes) {
    factor vector = model_term_factor(m, term, 2);
    factor sides[2] = {model_term_factor(m, term, 0), model_term_factor(m, term, 1)};
    double c[2];
    TRY(weigh_signs(&vector, modes[2].nonneg, c));
    for (int64_t l = 0; l < sides[0].local.columns; l++) {
        factor left = factor_columns(&sides[0], l, 1);
        factor right = factor_columns(&sides[1], l, 1);
        double a[2];
        double b[2];
        TRY(weigh_signs(&left, modes[0].nonneg, a));
        TRY(weigh_signs(&right, modes[1].nonneg, b));
        bool turns_over = l == 0 && c[1] * fmax(a[1] * b[0], a[0] * b[1]) > c[0] * fmax(a[0] * b[0], a[1] * b[1]);
        if (turns_over) {
            matrix_scale(vector.local, -1);
            matrix_scale(sides[0].local, -1);
        }
        if (a[!turns_over] * b[1] <= a[turns_over] * b[0]) continue;
        matrix_scale(left.local, -1);
        matrix_scale(right.local, -1);
    }
    return TENFOLD_OK;
}

tenfold_status ll1_make_nonnegative(const model *m, const constraints *wanted) {
    const mode_constraint *modes = wanted->modes;
    bool feasible = false;
    TRY(is_feasible(m, modes, &feasible));
    if (feasible) return model_unit_columns(m);
    TRY(model_normalise(m, (form_limits){0}));
    for (int64_t r = 0; r < m->size.terms; r++) {
        TRY(diagonalise_core(m, r));
        TRY(choose_signs(m, r, modes));
    }
    for (int n = 0; n < 3; n++)
        if (modes[n].nonneg) fold_negatives(m->factors[n].local);
    return model_unit_columns(m);
}
