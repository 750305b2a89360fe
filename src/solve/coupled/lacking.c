#include "solve/coupled/lacking.h"

#include <math.h>

#include "data/gaps.h"
#include "model/observed/grams.h"

/* Counts the part among those that have each of its rows with any entries. */
static tenfold_status count_part(const ensemble *all, int64_t k, int64_t *parts_with_row) {
    const selection *own = &all->stack->parts[k].rows;
    for (int n = 0; n < own->order; n++) {
        SCOPED_POOL(scratch);
        const pick *rows = &own->picks[n];
        double *observed = NULL;
        TRY(gaps_count_observed(&scratch, all->members[k].data, n, &observed));
        for (int64_t i = 0; i < rows->indices.count; i++)
            parts_with_row[all->stack->starts[rows->mode] + pick_index(rows, i)] += observed[i] > 0;
    }
    return TENFOLD_OK;
}

tenfold_status lacking_find(pool *owner, const ensemble *all, int64_t rank, bool shrinks, lacking_rows *result) {
    SCOPED_POOL(scratch);
    const stack *modes = all->stack;
    int64_t *parts_with_row = NULL;
    TRY(POOL_NEW(owner, modes->starts[modes->count], &result->is_lacking));
    TRY(matrix_create(owner, TENFOLD_FLOAT64, modes->count, rank, &result->means));
    TRY(matrix_create(owner, TENFOLD_FLOAT64, modes->count, rank, &result->precisions));
    if (!shrinks) return TENFOLD_OK;
    TRY(POOL_NEW(&scratch, modes->starts[modes->count], &parts_with_row));
    for (int64_t k = 0; k < modes->part_count; k++) TRY(count_part(all, k, parts_with_row));
    for (int64_t mode = 0; mode < modes->count; mode++) {
        int64_t parts = stack_parts_with(modes, mode);
        for (int64_t row = modes->starts[mode]; parts > 1 && row < modes->starts[mode + 1]; row++)
            result->is_lacking[row] = parts_with_row[row] < parts;
    }
    return TENFOLD_OK;
}

/* The variance counts the mean's uncertainty too, so that one complete row gives a prior. */
void lacking_measure(const lacking_rows *pull, const coupled_factors *whole, double noise) {
    for (int64_t mode = 0; mode < whole->stack->count; mode++) {
        const bool *is_lacking = pull->is_lacking + whole->stack->starts[mode];
        matrix a = coupled_mode(whole, mode);
        double count = 0;
        for (int64_t i = 0; i < a.rows; i++) count += !is_lacking[i];
        for (int64_t r = 0; count > 0 && stack_parts_with(whole->stack, mode) > 1 && r < a.columns; r++) {
            double mean = 0;
            double square = 0;
            for (int64_t i = 0; i < a.rows; i++) {
                double value = is_lacking[i] ? 0 : creal(matrix_get(a, i, r));
                mean += value / count;
                square += value * value / count;
            }
            double variance = square - mean * mean * (1 - 1 / count);
            matrix_set(pull->means, mode, r, mean);
            matrix_set(pull->precisions, mode, r, variance > 0 ? noise / variance : 0);
        }
    }
}

static double departure(const lacking_rows *pull, const coupled_factors *whole, int64_t mode, int64_t row, int64_t r) {
    return creal(matrix_get(whole->rows, row, r) - matrix_get(pull->means, mode, r));
}

double lacking_penalty(const lacking_rows *pull, const coupled_factors *whole) {
    const stack *modes = whole->stack;
    double sum = 0;
    for (int64_t mode = 0; mode < modes->count; mode++)
        for (int64_t row = modes->starts[mode]; row < modes->starts[mode + 1]; row++)
            for (int64_t r = 0; pull->is_lacking[row] && r < whole->rows.columns; r++)
                sum += creal(matrix_get(pull->precisions, mode, r)) * pow(departure(pull, whole, mode, row, r), 2);
    return sum;
}

void lacking_add(const lacking_rows *pull, const coupled_factors *whole, int64_t mode, const double *lengths,
                 const row_sums *sums) {
    const double *precisions = matrix_at(pull->precisions, mode, 0);
    for (int64_t i = 0, row = whole->stack->starts[mode]; i < sums->slopes.local.rows; i++, row++) {
        double *slopes = matrix_at(sums->slopes.local, i, 0);
        double *pairs = matrix_at(sums->curvatures.local, i, 0);
        for (int64_t r = 0; pull->is_lacking[row] && r < whole->rows.columns; r++) {
            slopes[r] += precisions[r] * departure(pull, whole, mode, row, r) / lengths[r];
            pairs[pair_index(r, r)] += precisions[r] / (lengths[r] * lengths[r]);
        }
    }
}
