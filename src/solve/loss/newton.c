/* Each row b goes to the minimum of its quadratic model, b + d with the least g · d + ½ d H dᵀ, under the constraints.
 *
 * A positive model's logarithms rise faster toward 0 than any parabola. So H's diagonal gains g / b where that is
 * positive (Coleman and Li, 1996), which makes the step exact for a single Poisson mean that is too large. And no entry
 * falls by more than a fixed share in one step.
 *
 * The multiplicative step b ← b ∗ H b / (H b + g) is that of Lee and Seung (2001). It needs no matrix for each row. */
#include "solve/loss/newton.h"

#include <float.h>
#include <math.h>

#include "dist/collectives.h"
#include "model/observed/grams.h"
#include "solve/constraints/factor_problem.h"
#include "solve/constraints/unimodal.h"

static const double LEAST_KEPT = 0.1;
/* Of its row's sum. An entry below it may become 0, since no mean that matters can rest on it. */
static const double NEGLIGIBLE = 1e-9;

static double row_sum(const double *row, int64_t count) {
    double sum = 0;
    for (int64_t r = 0; r < count; r++) sum += row[r];
    return sum;
}

/* A 0 could never grow again, so entries stop short of it. */
static void multiply_rows(const factor *b, const row_sums *sums, const step_rules *rules) {
    int64_t rank = b->local.columns;
#pragma omp parallel for num_threads(factor_threads(b))
    for (int64_t i = 0; i < b->local.rows; i++) {
        double *row = matrix_at(b->local, i, 0);
        const double *slopes = matrix_at(sums->slopes.local, i, 0);
        const double *gains = matrix_at(sums->curvatures.local, i, 0);
        for (int64_t r = 0; r < rank; r++) {
            double gain = (1 + rules->damping) * gains[r];
            double cost = gain + slopes[r] + (rules->ridge ? rules->ridge[r] * row[r] : 0);
            row[r] = gain > 0 ? row[r] * gain / fmax(cost, DBL_EPSILON * gain) : 0;
        }
        double least = NEGLIGIBLE * NEGLIGIBLE * row_sum(row, rank);
        for (int64_t r = 0; r < rank; r++) row[r] = row[r] < least ? least : row[r];
    }
}

/* y = H x − y */
static void subtract_from_product(const double *pairs, int64_t rank, const double *x, double *y) {
    for (int64_t s = 0; s < rank; pairs += ++s) {
        double sum = pairs[s] * x[s] - y[s];
#pragma omp simd reduction(+ : sum)
        for (int64_t r = 0; r < s; r++) {
            sum += pairs[r] * x[r];
            y[r] += pairs[r] * x[s];
        }
        y[s] = sum;
    }
}

/* Turns the slopes into the right-hand sides H b − g. With `floors`, b and the equations become those of what lies
 * above them. */
static void pose_rows(const factor *b, const row_sums *sums, const step_rules *rules, const matrix *floors) {
    const double rounding = 1e-11; /* which keeps H definite */
    int64_t rank = b->local.columns;
#pragma omp parallel for num_threads(factor_threads(b))
    for (int64_t i = 0; i < b->local.rows; i++) {
        double *row = matrix_at(b->local, i, 0);
        double *slopes = matrix_at(sums->slopes.local, i, 0);
        double *pairs = matrix_at(sums->curvatures.local, i, 0);
        double least = NEGLIGIBLE * row_sum(row, rank);
        for (int64_t r = 0; r < rank; r++) {
            double *diagonal = &pairs[pair_index(r, r)];
            double ridge = rules->ridge ? rules->ridge[r] : 0;
            double slope = slopes[r] + ridge * row[r] + rules->l1;
            if (rules->is_positive && slope > 0 && row[r] > 0) *diagonal += slope / fmax(row[r], least);
            *diagonal *= 1 + rules->damping + rounding;
            if (!floors) continue;
            double floor = row[r] > least ? LEAST_KEPT * row[r] : 0;
            matrix_set(*floors, i, r, floor);
            slopes[r] += ridge * floor;
            row[r] -= floor;
        }
        subtract_from_product(pairs, rank, row, slopes);
    }
}

static tenfold_status pose_problem(pool *owner, const row_sums *sums, const step_rules *rules, factor_problem *result) {
    const double least_row = 1e-6; /* the share of a usual row's curvature that the solver's own damping goes by */
    int64_t rank = sums->slopes.local.columns;
    *result = (factor_problem){&sums->slopes,
                               .row_grams = &sums->curvatures,
                               .ridge = rules->ridge,
                               .l1 = rules->l1,
                               .smooth = rules->smooth,
                               .nonneg = rules->limit.nonneg,
                               .unimodal = rules->limit.unimodal,
                               .scale = least_row * rules->curvature,
                               .precision = DBL_EPSILON};
    return matrix_create(owner, TENFOLD_FLOAT64, rank, rank, &result->gram);
}

static void raise_to(matrix b, double share, matrix earlier) {
    for (int64_t i = 0; i < b.rows; i++)
        for (int64_t r = 0; r < b.columns; r++)
            matrix_set(b, i, r, fmax(creal(matrix_get(b, i, r)), share * creal(matrix_get(earlier, i, r))));
}

/* Constraints that tie the rows together cannot be shifted to the floors, so those are imposed afterwards. */
static tenfold_status solve_rows(const factor *b, const row_sums *sums, const step_rules *rules) {
    SCOPED_POOL(scratch);
    bool ties_rows = rules->limit.unimodal || rules->smooth > 0;
    factor_problem equations;
    matrix floors = {0};
    if (rules->is_positive) TRY(matrix_clone(&scratch, b->local, &floors));
    pose_rows(b, sums, rules, rules->is_positive && !ties_rows ? &floors : NULL);
    TRY(pose_problem(&scratch, sums, rules, &equations));
    TRY(factor_solve_constrained(b, &equations));
    if (!rules->is_positive) return TENFOLD_OK;
    if (ties_rows)
        raise_to(b->local, LEAST_KEPT, floors);
    else
        matrix_axpby(1, floors, 1, b->local);
    return rules->limit.unimodal ? factor_make_unimodal(b, true, NULL) : TENFOLD_OK;
}

/* diag(bounds) lies above every row's H, by Gershgorin's circles. */
static tenfold_status bound_curvatures(const factor_problem *p, int64_t rank, double *bounds) {
    for (int64_t i = 0; i < p->right->local.rows; i++)
        for (int64_t r = 0; r < rank; r++) {
            double sum = p->scale + (p->ridge ? p->ridge[r] : 0);
            for (int64_t s = 0; s < rank; s++) sum += cabs(gram_entry(p, i, r, s));
            bounds[r] = fmax(bounds[r], sum);
        }
    return group_reduce(&p->right->rows.along.team->all, MPI_MAX, rank, bounds);
}

/* Under those bounds, the best B = Q diag(t) is the nearest to the gradient step Y: Q is the polar factor of
 * Y diag(bounds ∗ t), and tᵣ = qᵣ · yᵣ. */
static tenfold_status rotate_once(const factor *b, const factor_problem *p, const double *bounds) {
    const double least_pull = 1e-10; /* which keeps a collapsed component's column determined */
    SCOPED_POOL(scratch);
    int64_t rank = b->local.columns;
    double largest = 0;
    double *lengths = NULL;
    factor y;
    TRY(factor_clone(&scratch, b, &y));
    factor_problem_apply(p, b->local, y.local);
    for (int64_t i = 0; i < y.local.rows; i++)
        for (int64_t r = 0; r < rank; r++) {
            double complex slope = matrix_get(y.local, i, r) - matrix_get(p->right->local, i, r) +
                                   (p->ridge ? p->ridge[r] : 0) * matrix_get(b->local, i, r);
            matrix_set(y.local, i, r, matrix_get(b->local, i, r) - slope / bounds[r]);
        }
    TRY(POOL_NEW(&scratch, rank, &lengths));
    TRY(factor_column_norms(b, lengths));
    for (int64_t r = 0; r < rank; r++) largest = fmax(largest, lengths[r] *= bounds[r]);
    for (int64_t r = 0; r < rank; r++) lengths[r] = largest > 0 ? fmax(lengths[r] / largest, least_pull) : 1;
    matrix_copy(b->local, y.local);
    matrix_scale_columns(b->local, lengths);
    TRY(factor_make_polar(b));
    for (int64_t r = 0; r < rank; r++) lengths[r] = 0;
    matrix_add_column_products(factor_share(b), factor_share(&y), lengths);
    TRY(team_total(b->rows.along.team, rank, lengths));
    matrix_scale_columns(b->local, lengths);
    return TENFOLD_OK;
}

static tenfold_status rotate_rows(const factor *b, const row_sums *sums, const step_rules *rules) {
    enum { ROTATIONS = 10 }; /* which need no pass over the tensor */
    SCOPED_POOL(scratch);
    factor_problem equations;
    double *bounds = NULL;
    pose_rows(b, sums, rules, NULL);
    TRY(pose_problem(&scratch, sums, rules, &equations));
    TRY(POOL_NEW(&scratch, b->local.columns, &bounds));
    TRY(bound_curvatures(&equations, b->local.columns, bounds));
    for (int i = 0; i < ROTATIONS; i++) TRY(rotate_once(b, &equations, bounds));
    return TENFOLD_OK;
}

tenfold_status step_rows(const factor *b, curvature_form form, const row_sums *sums, const step_rules *rules) {
    if (form == CURVATURE_PAIRS) return (rules->limit.orthogonal ? rotate_rows : solve_rows)(b, sums, rules);
    multiply_rows(b, sums, rules);
    return TENFOLD_OK;
}

/* The scales are a factor of one row, with the slopes Σᵢ bᵢ ∗ gᵢ and the curvatures Σᵢ bᵢᵀbᵢ ∗ Hᵢ. */
tenfold_status step_scales(const factor *b, const row_sums *sums, const step_rules *rules, double *scales) {
    SCOPED_POOL(scratch);
    team *crew = b->rows.along.team;
    int64_t rank = b->local.columns;
    split one_row = {1, NULL, group_alone(crew), crew->all};
    factor ones = {one_row, matrix_over(TENFOLD_FLOAT64, 1, rank, scales)};
    row_sums total = {0};
    TRY(factor_create(&scratch, &one_row, TENFOLD_FLOAT64, rank, &total.slopes));
    TRY(factor_create(&scratch, &one_row, TENFOLD_FLOAT64, pair_index(0, rank), &total.curvatures));
    matrix_add_column_products(factor_share(b), factor_share(&sums->slopes), total.slopes.local.data);
    for (int64_t i = 0; i < factor_share(b).rows; i++) {
        const double *row = matrix_at(b->local, i, 0);
        const double *pairs = matrix_at(sums->curvatures.local, i, 0);
        for (int64_t s = 0; s < rank; s++)
            for (int64_t r = 0; r <= s; r++)
                ((double *)total.curvatures.local.data)[pair_index(r, s)] += row[r] * row[s] * pairs[pair_index(r, s)];
    }
    TRY(team_sum(crew, 2, (summand[]){{total.slopes.local, false}, {total.curvatures.local, false}}));
    matrix_fill(ones.local, 1);
    step_rules plain = {
        {.nonneg = !rules->frees_scales}, .is_positive = rules->is_positive, .curvature = DBL_MIN, rules->damping};
    return solve_rows(&ones, &total, &plain);
}
