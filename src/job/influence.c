#include "job/influence.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "linalg/factorise.h"
#include "tensor/names.h"

/* The diagonal of A A†, which the columns' scales do not affect. */
static tenfold_status find_leverage(const factor *given, double *leverage) {
    SCOPED_POOL(scratch);
    factor a;
    matrix whole;
    matrix inverse;
    double *norms = NULL;
    TRY(POOL_NEW(&scratch, given->local.columns, &norms));
    TRY(factor_clone(&scratch, given, &a));
    TRY(factor_normalise(&a, norms));
    TRY(factor_gather(&scratch, &a, &whole));
    TRY(matrix_pseudo_inverse(&scratch, whole, &inverse));
    for (int64_t i = 0; i < whole.rows; i++)
        for (int64_t r = 0; r < whole.columns; r++)
            leverage[i] += creal(matrix_get(whole, i, r) * matrix_get(inverse, r, i));
    return team_share(a.rows.along.team, whole.rows * (int64_t)sizeof *leverage, leverage);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double sort_for_median(int64_t count, double *values) {
    qsort(values, (size_t)count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* The sum of squares whose root lies 3.5 robust standard deviations above the median of those that are not 0 (Iglewicz
 * and Hoaglin, 1993). Where those hardly differ, a quarter above it. */
static double outlier_limit(int64_t count, const double *squares, double *workspace) {
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++)
        if (squares[i] > 0) workspace[kept++] = sqrt(squares[i]);
    if (kept == 0) return INFINITY;
    double median = sort_for_median(kept, workspace);
    for (int64_t i = 0; i < kept; i++) workspace[i] = fabs(workspace[i] - median);
    return pow(median + fmax(3.5 * 1.4826 * sort_for_median(kept, workspace), median / 4), 2);
}

/* A residual at rounding level is none. */
static tenfold_status add_outliers(json_t *summary, const assessment *found, const double *leverage, double epsilon) {
    SCOPED_POOL(scratch);
    double *workspace = NULL;
    TRY(POOL_NEW(&scratch, found->slices, &workspace));
    double most_leverage = outlier_limit(found->slices, leverage, workspace);
    double most_residual = fmax(outlier_limit(found->slices, found->slice_residuals, workspace),
                                pow(1e4 * epsilon, 2) * found->squares / (double)found->slices);
    TRY(json_put(summary, "outliers", json_array()));
    for (int64_t i = 0; i < found->slices; i++)
        if (leverage[i] > most_leverage || found->slice_residuals[i] > most_residual)
            TRY(json_push_to(summary, "outliers", json_integer(i)));
    return TENFOLD_OK;
}

tenfold_status summarise_influence(json_t *summary, const model *m, const json_t *names, const assessment *found,
                                   int exponent) {
    SCOPED_POOL(scratch);
    json_t *labels = mode_labels(names_mode(names, found->mode), found->slices);
    double *leverage = NULL;
    TRY(POOL_NEW(&scratch, found->slices, &leverage));
    TRY(find_leverage(&m->factors[found->mode], leverage));
    TRY(json_put(summary, "by", json_integer(found->mode)));
    if (labels) TRY(json_put(summary, "labels", json_deep_copy(labels)));
    for (int64_t i = 0; i < found->slices; i++) {
        double error = found->slice_residuals[i] > 0 ? sqrt(found->slice_residuals[i] / found->slice_squares[i]) : 0;
        TRY(json_push_to(summary, "slice_errors", json_of_real(error)));
        TRY(json_push_to(summary, "slice_residuals", json_of_real(ldexp(found->slice_residuals[i], 2 * exponent))));
    }
    TRY(json_put(summary, "leverage", json_of_reals(found->slices, leverage)));
    return add_outliers(summary, found, leverage, dtype_epsilon(m->type));
}
