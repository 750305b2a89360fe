#include "job/influence.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "dist/memory.h"
#include "linalg/factorise.h"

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

/* The sum of squares whose root lies so many robust standard deviations above the median of those that are not 0. */
static double outlier_limit(int64_t count, const double *squares, double *workspace) {
    const double deviations = 3.5;        /* Iglewicz and Hoaglin, 1993 */
    const double sigma_over_mad = 1.4826; /* of a normal distribution */
    const double least_excess = 0.25;     /* over the median, where the slices hardly differ */
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++)
        if (squares[i] > 0) workspace[kept++] = sqrt(squares[i]);
    if (kept == 0) return INFINITY;
    double median = sort_for_median(kept, workspace);
    for (int64_t i = 0; i < kept; i++) workspace[i] = fabs(workspace[i] - median);
    return pow(median + fmax(deviations * sigma_over_mad * sort_for_median(kept, workspace), least_excess * median), 2);
}

/* A residual at rounding level is none. A slice's leverage is judged among all the model's. */
static tenfold_status add_outliers(json_t *summary, const assessment *found, const double *mean_squares,
                                   const double *leverage, double most_leverage, double epsilon) {
    SCOPED_POOL(scratch);
    double *workspace = NULL;
    double observed = 0;
    TRY(POOL_NEW(&scratch, found->slices, &workspace));
    for (int64_t i = 0; i < found->slices; i++) observed += found->slice_counts[i];
    double most_residual = outlier_limit(found->slices, mean_squares, workspace);
    if (!(found->residual > pow(1e4 * epsilon, 2) * found->squares) && found->slice_deviances) most_residual = INFINITY;
    if (!found->slice_deviances) most_residual = fmax(most_residual, pow(1e4 * epsilon, 2) * found->squares / observed);
    TRY(json_put(summary, "outliers", json_array()));
    for (int64_t i = 0; i < found->slices; i++)
        if (leverage[i] > most_leverage || mean_squares[i] > most_residual)
            TRY(json_push_to(summary, "outliers", json_integer(i)));
    return TENFOLD_OK;
}

/* Under a loss, a slice is judged by its mean deviance in place of its mean square. */
static tenfold_status add_slice(json_t *summary, const assessment *found, int64_t i, int exponent,
                                double *mean_square) {
    double residual = found->slice_residuals[i];
    *mean_square = residual / found->slice_counts[i];
    TRY(json_push_to(summary, "slice_errors",
                     json_of_real(residual > 0 ? sqrt(residual / found->slice_squares[i]) : 0)));
    TRY(json_push_to(summary, "slice_residuals", json_of_real(ldexp(residual, 2 * exponent))));
    TRY(json_push_to(summary, "slice_mean_squares", json_of_real(ldexp(*mean_square, 2 * exponent))));
    if (!found->slice_deviances) return TENFOLD_OK;
    *mean_square = found->slice_deviances[i] / found->slice_counts[i];
    TRY(json_push_to(summary, "slice_deviances", json_of_real(found->slice_deviances[i])));
    return json_push_to(summary, "slice_mean_deviances", json_of_real(*mean_square));
}

tenfold_status summarise_influence(json_t *summary, const model *m, const pick *rows, const json_t *labels,
                                   const assessment *found, int exponent) {
    const double summary_bytes = 600; /* for a slice's entries as JSON and as text, here and in the caller */
    SCOPED_POOL(scratch);
    int64_t length = m->layout.shape[rows->mode];
    double *of_model = NULL;
    double *workspace = NULL;
    double *leverage = NULL;
    double *mean_squares = NULL;
    TRY(team_check_memory(m->layout.team, (double)found->slices * summary_bytes, "the summary of each slice"));
    TRY(POOL_NEW(&scratch, length, &of_model));
    TRY(POOL_NEW(&scratch, length, &workspace));
    TRY(POOL_NEW(&scratch, found->slices, &leverage));
    TRY(POOL_NEW(&scratch, found->slices, &mean_squares));
    TRY(find_leverage(&m->factors[rows->mode], of_model));
    TRY(json_put(summary, "by", json_integer(found->mode)));
    if (labels) TRY(json_put(summary, "labels", json_deep_copy(labels)));
    for (int64_t i = 0; i < found->slices; i++) {
        leverage[i] = of_model[pick_index(rows, i)];
        TRY(add_slice(summary, found, i, exponent, &mean_squares[i]));
    }
    TRY(json_put(summary, "leverage", json_of_reals(found->slices, leverage)));
    return add_outliers(summary, found, mean_squares, leverage, outlier_limit(length, of_model, workspace),
                        dtype_epsilon(m->type));
}
