#include "study/row_descent.h"

#include <math.h>

#include "dist/collectives.h"
#include "dist/memory.h"
#include "model/observed/grams.h"

tenfold_status find_moments(pool *owner, const factor *scores, const double *weights, double noise, double **means,
                            double **precisions) {
    int64_t rank = scores->local.columns;
    double count = (double)scores->rows.length;
    matrix own = factor_share(scores);
    TRY(POOL_NEW(owner, 2 * rank, means));
    double *squares = *precisions = *means + rank;
    for (int64_t i = 0; i < own.rows; i++)
        for (int64_t r = 0; r < rank; r++) {
            double score = creal(matrix_get(own, i, r)) * (weights ? weights[r] : 1);
            (*means)[r] += score / count;
            squares[r] += score * score / count;
        }
    TRY(team_total(scores->rows.along.team, 2 * rank, *means));
    for (int64_t r = 0; r < rank; r++) {
        double variance = squares[r] - (*means)[r] * (*means)[r] * (1 - 1 / count);
        (*precisions)[r] = variance > 0 ? noise / variance : 0;
    }
    return TENFOLD_OK;
}

tenfold_status sum_rows_of_samples(pool *owner, const misfit *of, const model *m, int mode, row_sums *sums) {
    TRY(misfit_sum_rows(owner, of, (row_request){.model = m, mode, true, true, true, CURVATURE_PAIRS}, sums));
    TRY(factor_sum_copies(&sums->fits));
    TRY(factor_sum_copies(&sums->slopes));
    return factor_sum_copies(&sums->curvatures);
}

/* Adds the pull to a row's sums, and returns its objective. */
static double complete_row(const row_descent *d, const row_sums *sums, int64_t i) {
    const double *row = matrix_at(d->rows->local, i, 0);
    double *slopes = matrix_at(sums->slopes.local, i, 0);
    double *pairs = matrix_at(sums->curvatures.local, i, 0);
    double objective = creal(matrix_get(sums->fits.local, i, FIT_DEVIANCE));
    for (int64_t r = 0; r < sums->slopes.local.columns; r++) {
        double pull = d->pulls[i] > 0 ? d->pulls[i] * d->precisions[r] : 0;
        slopes[r] += pull * (row[r] - d->means[r]);
        pairs[pair_index(r, r)] += pull;
        objective += pull * pow(row[r] - d->means[r], 2) + 2 * d->rules.l1 * fabs(row[r]) +
                     (d->rules.ridge ? d->rules.ridge[r] * row[r] * row[r] : 0);
    }
    return objective;
}

typedef struct best_rows {
    factor rows;
    double *objectives;
    bool is_unsettled;
} best_rows;

static tenfold_status take_step(const row_descent *d, best_rows *best) {
    const double settled = 1e-11;
    SCOPED_POOL(scratch);
    const factor *b = d->rows;
    row_sums sums;
    factor halved;
    bool *overshot = NULL;
    TRY(d->sum(&scratch, d->state, &sums));
    TRY(POOL_NEW(&scratch, b->local.rows, &overshot));
    best->is_unsettled = false;
    for (int64_t i = 0; i < b->local.rows; i++) {
        double objective = complete_row(d, &sums, i);
        best->is_unsettled |= !(fabs(objective - best->objectives[i]) <= settled * (fabs(objective) + settled));
        overshot[i] = !(objective <= best->objectives[i]);
        if (overshot[i]) continue;
        best->objectives[i] = objective;
        matrix_copy(matrix_rows(best->rows.local, i, 1), matrix_rows(b->local, i, 1));
    }
    TRY(factor_clone(&scratch, b, &halved));
    matrix_axpby(0.5, best->rows.local, 0.5, halved.local);
    TRY(step_rows(b, CURVATURE_PAIRS, &sums, &d->rules));
    for (int64_t i = 0; i < b->local.rows; i++)
        if (overshot[i]) matrix_copy(matrix_rows(b->local, i, 1), matrix_rows(halved.local, i, 1));
    TRY(factor_unify(b));
    return team_any(b->rows.along.team, &best->is_unsettled);
}

tenfold_status descend_rows(const row_descent *d) {
    enum { MOST_STEPS = 200 };
    SCOPED_POOL(scratch);
    const factor *b = d->rows;
    double row_bytes = 2 * (double)row_sums_workspace(b->local.columns, CURVATURE_PAIRS) * sizeof(double);
    best_rows best = {.is_unsettled = true};
    TRY(team_check_memory(b->rows.along.team, (double)b->local.rows * row_bytes, "the equations of each sample"));
    TRY(POOL_NEW(&scratch, b->local.rows, &best.objectives));
    for (int64_t i = 0; i < b->local.rows; i++) {
        matrix_copy(matrix_rows(b->local, i, 1), matrix_over(TENFOLD_FLOAT64, 1, b->local.columns, d->means));
        best.objectives[i] = INFINITY;
    }
    TRY(factor_clone(&scratch, b, &best.rows));
    if (d->is_quadratic) return take_step(d, &best);
    for (int step = 0; step < MOST_STEPS && best.is_unsettled; step++) TRY(take_step(d, &best));
    matrix_copy(b->local, best.rows.local);
    return TENFOLD_OK;
}
