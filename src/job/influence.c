#include "job/influence.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/scalar.h"
#include "dist/memory.h"
#include "linalg/factorise.h"

static const double DEVIATIONS = 3.5; /* Iglewicz and Hoaglin, 1993 */

/* The diagonal of B (AᴴA)† Bᴴ, for all of B's rows. The columns' scales do not affect it. */
static tenfold_status find_leverage(const factor *trained, const factor *given, double *leverage) {
    SCOPED_POOL(scratch);
    int64_t rank = trained->local.columns;
    factor a;
    matrix whole;
    matrix inverse;
    matrix triangle;
    double *norms = NULL;
    TRY(POOL_NEW(&scratch, rank, &norms));
    TRY(factor_clone(&scratch, trained, &a));
    TRY(factor_normalise(&a, norms));
    TRY(factor_gather(&scratch, &a, &whole));
    TRY(matrix_qr(&scratch, whole, NULL, &triangle));
    TRY(matrix_pseudo_inverse(&scratch, triangle, &inverse));
    TRY(factor_gather(&scratch, given, &whole));
    TRY(matrix_convert(&scratch, inverse, PLAIN, whole.type, &inverse));
    for (int64_t r = 0; r < rank; r++) norms[r] = norms[r] > 0 ? 1 / norms[r] : 0;
    matrix_scale_columns(whole, norms);
    TRY(matrix_product(&scratch, whole, PLAIN, inverse, PLAIN, &whole));
    for (int64_t i = 0; i < whole.rows; i++) leverage[i] = matrix_squares(matrix_rows(whole, i, 1));
    return team_share(a.rows.along.team, whole.rows * (int64_t)sizeof *leverage, leverage);
}

static double sort_for_median(int64_t count, double *values) {
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* The sum of squares whose root lies so many robust standard deviations above the median of those that are not 0. */
static double outlier_limit(int64_t count, const double *squares, double *workspace) {
    const double sigma_over_mad = 1.4826; /* of a normal distribution */
    const double least_excess = 0.25;     /* over the median, where the slices hardly differ */
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++)
        if (squares[i] > 0) workspace[kept++] = sqrt(squares[i]);
    if (kept == 0) return INFINITY;
    double median = sort_for_median(kept, workspace);
    for (int64_t i = 0; i < kept; i++) workspace[i] = fabs(workspace[i] - median);
    return pow(median + fmax(DEVIATIONS * sigma_over_mad * sort_for_median(kept, workspace), least_excess * median), 2);
}

/* Real samples differ from each other, so a new one may have twice the residual of the trained ones, and more if it has
 * few entries. */
static double limit_for_new_sample(double trained_mean, double entries) {
    return trained_mean * pow(fmax(2, 1 + DEVIATIONS / sqrt(2 * entries)), 2);
}

typedef struct limits {
    double leverage, epsilon;
    double trained_mean; /* or NaN, which leaves the slices to be judged by each other */
} limits;

/* A residual at rounding level is none. */
static tenfold_status add_outliers(json_t *summary, const assessment *found, const double *mean_squares,
                                   const double *leverage, limits most) {
    const double roundings = 1e4;
    SCOPED_POOL(scratch);
    double rounding = pow(roundings * most.epsilon, 2) * found->squares;
    double *workspace = NULL;
    double observed = 0;
    TRY(POOL_NEW(&scratch, found->slices, &workspace));
    for (int64_t i = 0; i < found->slices; i++) observed += found->slice_counts[i];
    double least = !found->slice_deviances ? rounding / observed : found->residual > rounding ? 0 : INFINITY;
    double usual = outlier_limit(found->slices, mean_squares, workspace);
    TRY(json_put(summary, "outliers", json_array()));
    for (int64_t i = 0; i < found->slices; i++) {
        double limit =
            isnan(most.trained_mean) ? usual : limit_for_new_sample(most.trained_mean, found->slice_counts[i]);
        if (leverage[i] > most.leverage || mean_squares[i] > fmax(limit, least))
            TRY(json_push_to(summary, "outliers", json_integer(i)));
    }
    return TENFOLD_OK;
}

/* Under a loss, a slice is judged by its mean deviance in place of its mean square. */
static tenfold_status add_slice(json_t *summary, const assessment *found, int64_t i, int exponent,
                                double *mean_square) {
    double residual = found->slice_residuals[i];
    *mean_square = residual / found->slice_counts[i];
    TRY(json_push_to(summary, "slice_errors", json_of_real(relative_error_of(residual, found->slice_squares[i]))));
    TRY(json_push_to(summary, "slice_residuals", json_of_real(ldexp(residual, 2 * exponent))));
    TRY(json_push_to(summary, "slice_mean_squares", json_of_real(ldexp(*mean_square, 2 * exponent))));
    if (!found->slice_deviances) return TENFOLD_OK;
    *mean_square = found->slice_deviances[i] / found->slice_counts[i];
    TRY(json_push_to(summary, "slice_deviances", json_of_real(found->slice_deviances[i])));
    return json_push_to(summary, "slice_mean_deviances", json_of_real(*mean_square));
}

/* A slice's leverage is judged among those of all the model's own samples. */
static tenfold_status find_leverage_limit(const factor *trained, json_t *summary, double *limit) {
    SCOPED_POOL(scratch);
    int64_t length = trained->rows.length;
    double *leverage = NULL;
    double sum = 0;
    double largest = 0;
    TRY(POOL_NEW(&scratch, 2 * length, &leverage));
    TRY(find_leverage(trained, trained, leverage));
    *limit = outlier_limit(length, leverage, leverage + length);
    if (!summary) return TENFOLD_OK;
    for (int64_t i = 0; i < length; i++) {
        sum += leverage[i];
        largest = fmax(largest, leverage[i]);
    }
    *limit = fmax(*limit, largest < 1 ? largest / (1 - largest) : 1); /* what that sample would have had as a new one */
    TRY(json_put_in(summary, "training", "mean_leverage", json_of_real(sum / (double)length)));
    return json_put_in(summary, "training", "leverage_limit", json_of_real(*limit));
}

static tenfold_status add_ratios(json_t *summary, const assessment *found, const double *means, double trained_mean) {
    for (int64_t i = 0; i < found->slices; i++)
        TRY(json_push_to(summary, "slice_ratios", json_of_real(means[i] / trained_mean)));
    return TENFOLD_OK;
}

tenfold_status summarise_influence(json_t *summary, const model *m, const pick *rows, const json_t *labels,
                                   const assessment *found, int exponent, const reference *trained) {
    const double summary_bytes = 600; /* for a slice's entries as JSON and as text, here and in the caller */
    SCOPED_POOL(scratch);
    const factor *scores = &m->factors[rows->mode];
    limits most = {0, dtype_epsilon(m->type), NAN};
    double *of_model = NULL;
    double *leverage = NULL;
    double *mean_squares = NULL;
    TRY(team_check_memory(m->layout.team, (double)found->slices * summary_bytes, "the summary of each slice"));
    TRY(POOL_NEW(&scratch, scores->rows.length, &of_model));
    TRY(POOL_NEW(&scratch, found->slices, &leverage));
    TRY(POOL_NEW(&scratch, found->slices, &mean_squares));
    TRY(find_leverage(trained ? trained->scores : scores, scores, of_model));
    TRY(json_put(summary, "by", json_integer(found->mode)));
    if (labels) TRY(json_put(summary, "labels", json_deep_copy(labels)));
    for (int64_t i = 0; i < found->slices; i++) {
        leverage[i] = of_model[pick_index(rows, i)];
        TRY(add_slice(summary, found, i, exponent, &mean_squares[i]));
    }
    if (trained) most.trained_mean = ldexp(trained->mean, found->slice_deviances ? 0 : -2 * exponent);
    if (trained) TRY(add_ratios(summary, found, mean_squares, most.trained_mean));
    TRY(json_put(summary, "leverage", json_of_reals(found->slices, leverage)));
    const char *key = found->slice_deviances ? "mean_deviance" : "mean_square";
    if (trained) TRY(json_put_in(summary, "training", key, json_of_real(trained->mean)));
    TRY(find_leverage_limit(trained ? trained->scores : scores, trained ? summary : NULL, &most.leverage));
    return add_outliers(summary, found, mean_squares, leverage, most);
}
