/* PARAFAC2 with non-negative Bₖ, by the splitting of Roald and others (2022). Each Bₖ has two copies: Nₖ is
 * non-negative, and Eₖ = Pₖ H has the common cross products. With Dₖ = diag(cₖ), the multipliers Uₖ and Wₖ, and a
 * weight ρₖ, a turn is
 *
 *     Bₖ ← (Yₖ Dₖ + ρₖ/2 (Nₖ − Uₖ + Eₖ − Wₖ)) (Dₖ V Dₖ + ρₖ I)⁻¹,
 *     Nₖ ← max(0, Bₖ + Uₖ),    Pₖ ← polar((Bₖ + Wₖ) Hᵀ),    H ← Σ ρₖ Pₖᵀ(Bₖ + Wₖ) / Σ ρₖ,
 *     Uₖ ← Uₖ + Bₖ − Nₖ,    Wₖ ← Wₖ + Bₖ − Eₖ.
 *
 * The model has the Nₖ, so it is non-negative exactly. A fit ends only once they are near the Eₖ. */
#include <float.h>
#include <math.h>

#include "dist/collectives.h"
#include "kernels/thin.h"
#include "model/observed/grams.h"
#include "solve/constraints/factor_problem.h"
#include "solve/parafac2/methods.h"
#include "solve/parafac2/profiles.h"

static const double MOST_GAP = 1e-4; /* between the copies of any Bₖ, whose columns have unit norm */

typedef struct splitting {
    cp_system *system;
    profiles near;    /* whose Y is Bₖ + Wₖ, and whose scores are all 1 */
    factor b, target; /* the second is that Y */
    matrix inverses;  /* of each slice's equations */
    double *weights;  /* ρₖ */
    /* The section holds these, and H. */
    factor c, nonneg, even, nonneg_multipliers, even_multipliers;
    double *stiffness; /* the logarithm of ρₖ over the mean of diag(Dₖ V Dₖ) */
} splitting;

static matrix rows_of(const splitting *s, const factor *a, int64_t k) {
    return slice_rows(s->near.slices, &s->c.rows, a, k);
}

static tenfold_status invert_equations(const splitting *s) {
    SCOPED_POOL(scratch);
    int64_t rank = s->c.local.columns;
    const double *v = s->system->others.data;
    double *workspace = NULL;
    double traces[ROOTS_AT_ONCE];
    TRY(pool_allocate(&scratch, roots_workspace(rank), sizeof *workspace, &workspace));
    for (int64_t k = 0; k < s->c.local.rows; k++) {
        const double *c = matrix_at(s->c.local, k, 0);
        matrix square = square_in_row(s->near.grams, k, rank);
        for (int64_t i = 0; i < rank * rank; i++) ((double *)square.data)[i] = c[i / rank] * v[i] * c[i % rank];
        s->weights[k] =
            exp(*s->stiffness) * matrix_trace(square) / (double)rank + pow(DBL_EPSILON * s->system->data->norm, 2);
        matrix_add_to_diagonal(square, s->weights[k]);
    }
    for (int64_t k = 0; k < s->c.local.rows; k += ROOTS_AT_ONCE)
        thin_loops_of(NULL)->inverse_roots((int)min64(ROOTS_AT_ONCE, s->c.local.rows - k), rank,
                                           matrix_at(s->near.grams, k, 0), traces, workspace);
    for (int64_t k = 0; k < s->c.local.rows; k++) {
        matrix root = square_in_row(s->near.grams, k, rank);
        matrix_multiply(1, root, PLAIN, root, PLAIN, 0, square_in_row(s->inverses, k, rank));
    }
    return TENFOLD_OK;
}

/* Bₖ, Nₖ and Uₖ, and Bₖ + Wₖ as the target. */
static void solve_slice(const splitting *s, int64_t k) {
    matrix right = rows_of(s, &s->target, k);
    int64_t count = right.rows * right.columns;
    double half = s->weights[k] / 2;
    double *target = right.data;
    double *nonneg = rows_of(s, &s->nonneg, k).data;
    double *u = rows_of(s, &s->nonneg_multipliers, k).data;
    const double *even = rows_of(s, &s->even, k).data;
    const double *w = rows_of(s, &s->even_multipliers, k).data;
    const double *b = rows_of(s, &s->b, k).data;
    matrix_copy(right, rows_of(s, &s->system->mttkrp[0], k));
    matrix_scale_columns(right, matrix_at(s->c.local, k, 0));
#pragma omp simd
    for (int64_t i = 0; i < count; i++) target[i] += half * (nonneg[i] - u[i] + even[i] - w[i]);
    matrix_multiply(1, right, PLAIN, square_in_row(s->inverses, k, right.columns), PLAIN, 0, rows_of(s, &s->b, k));
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        double moved = b[i] + u[i];
        nonneg[i] = moved > 0 ? moved : 0;
        u[i] = moved - nonneg[i];
        target[i] = b[i] + w[i];
    }
}

static tenfold_status average_projections(const splitting *s) {
    matrix h = s->near.h;
    double total = 0;
    matrix_zero(h);
    for (int64_t k = 0; k < s->c.local.rows; k++) {
        matrix_axpby(s->weights[k], square_in_row(s->near.projected, k, h.rows), 1, h);
        total += s->weights[k];
    }
    TRY(team_sum(s->c.rows.along.team, 2, (summand[]){{h, false}, summand_of_numbers(1, &total)}));
    matrix_scale(h, 1 / total);
    return TENFOLD_OK;
}

static tenfold_status take_turn(const splitting *s) {
#pragma omp parallel for num_threads(profiles_threads(&s->near))
    for (int64_t k = 0; k < s->c.local.rows; k++) solve_slice(s, k);
    profiles_measure(&s->near);
    TRY(profiles_rotate(&s->near));
    if (!s->near.keeps_h) TRY(average_projections(s));
    profiles_write(&s->near, &s->even);
    matrix_copy(s->even_multipliers.local, s->target.local);
    matrix_axpby(-1, s->even.local, 1, s->even_multipliers.local);
    return TENFOLD_OK;
}

/* cₖ (V ∗ NₖᵀNₖ) = diag(NₖᵀYₖ) */
static tenfold_status solve_scores(const splitting *s, bool nonneg) {
    SCOPED_POOL(scratch);
    int64_t rank = s->c.local.columns;
    factor right;
    factor grams;
    TRY(factor_create(&scratch, &s->c.rows, TENFOLD_FLOAT64, rank, &right));
    TRY(factor_create(&scratch, &s->c.rows, TENFOLD_FLOAT64, pair_index(0, rank), &grams));
#pragma omp parallel for num_threads(profiles_threads(&s->near))
    for (int64_t k = 0; k < s->c.local.rows; k++) {
        matrix own = rows_of(s, &s->nonneg, k);
        matrix gram = square_in_row(s->near.grams, k, rank);
        matrix_add_column_products(own, rows_of(s, &s->system->mttkrp[0], k), matrix_at(right.local, k, 0));
        matrix_multiply(1, own, TRANSPOSED, own, PLAIN, 0, gram);
        for (int64_t t = 0; t < rank; t++)
            for (int64_t r = 0; r <= t; r++)
                matrix_set(grams.local, k, pair_index(r, t),
                           matrix_get(gram, r, t) * matrix_get(s->system->others, r, t));
    }
    return factor_solve_constrained(&s->c, &(factor_problem){&right, s->system->others, &grams, .nonneg = nonneg,
                                                             .scale = 1, .precision = DBL_EPSILON});
}

/* Writes the model's factor 0, and gives the largest gap between the copies of a slice that has any signal. */
static tenfold_status write_profiles(const splitting *s, const factor *result, double *gap) {
    *gap = 0;
    for (int64_t k = 0; k < s->c.local.rows; k++) {
        matrix own = rows_of(s, result, k);
        matrix_copy(own, rows_of(s, &s->nonneg, k));
        matrix_axpby(-1, rows_of(s, &s->even, k), 1, own);
        if (matrix_squares(matrix_rows(s->c.local, k, 1)) > 0)
            *gap = fmax(*gap, sqrt(matrix_squares(own) / matrix_squares(s->near.h)));
        matrix_copy(own, rows_of(s, &s->nonneg, k));
        matrix_scale_columns(own, matrix_at(s->c.local, k, 0));
    }
    return group_reduce(&s->c.rows.along, MPI_MAX, 1, gap);
}

/* The columns of A are normalised, so C takes what they have grown by. */
static tenfold_status sweep_from_contraction(fit *f, const splitting *s, double *gap) {
    enum { TURNS = 4 };
    SCOPED_POOL(scratch);
    double *growth = NULL;
    TRY(invert_equations(s));
    for (int turn = 0; turn < TURNS; turn++) TRY(take_turn(s));
    TRY(solve_scores(s, f->run->problem.constraints.has_nonneg_core));
    TRY(write_profiles(s, f->model.factors, gap));
    TRY(POOL_NEW(&scratch, f->model.size.terms, &growth));
    TRY(factor_column_norms(f->model.factors, growth));
    TRY(parafac2_update_columns(f, s->system));
    for (int64_t r = 0; r < f->model.size.terms; r++) growth[r] = growth[r] > 0 ? f->model.weights[r] / growth[r] : 1;
    factor_scale_columns(&s->c, growth);
    return TENFOLD_OK;
}

/* Where the error has settled and the copies have not met, the pull between them grows. */
static tenfold_status sweep(fit *f) {
    const double settled = 1e-4, stiffening = 0.1, stiffest = 14;
    const splitting *s = f->state;
    double gap = 0;
    TRY(cp_system_build(s->system, 0));
    TRY(WITHOUT_POLLS(f->run->team, sweep_from_contraction(f, s, &gap)));
    if (gap <= MOST_GAP) return TENFOLD_OK;
    if (fabs(f->earlier_objective / fit_objective(f) - 1) < settled && *s->stiffness < stiffest) {
        *s->stiffness += stiffening;
        matrix_scale(s->nonneg_multipliers.local, exp(-stiffening));
        matrix_scale(s->even_multipliers.local, exp(-stiffening));
    }
    f->earlier_objective = NAN;
    return TENFOLD_OK;
}

/* The start's scores count as positive, unless its profiles are mostly not. */
static tenfold_status take_start(const splitting *s, const model *m, bool is_c_nonneg) {
    TRY(profiles_take(&s->near, m));
    matrix_copy(s->c.local, s->near.c.local);
    for (int64_t k = 0; k < s->c.local.rows; k++)
        for (int64_t r = 0; r < m->size.terms; r++) {
            matrix column = matrix_columns(rows_of(s, m->factors, k), r, 1);
            double *score = matrix_at(s->c.local, k, r);
            double sum = 0;
            for (int64_t j = 0; j < column.rows; j++) sum += creal(matrix_get(column, j, 0));
            double by = *score == 0 ? 0 : (sum < 0 ? -1 : 1) * m->weights[r] / *score;
            matrix_axpby(by, column, 0, matrix_columns(rows_of(s, &s->even, k), r, 1));
            if (sum < 0) *score *= is_c_nonneg ? 0 : -1;
        }
    matrix_copy(s->nonneg.local, s->even.local);
    return TENFOLD_OK;
}

static tenfold_status begin(fit *f, const section *on) {
    static const char *const names[] = {"nonneg", "even", "nonneg_multipliers", "even_multipliers"};
    const model *m = &f->model;
    splitting *s = NULL;
    TRY(POOL_NEW(on->owner, 1, &s));
    f->state = s;
    TRY(cp_system_of_fit(on->owner, f, &s->system));
    TRY(profiles_create(on->owner, m, &s->near));
    s->near.y = &s->target;
    s->near.is_c_nonneg = true;
    s->near.keeps_h = f->run->problem.constraints.modes[1].fixed;
    factor *copies[] = {&s->nonneg, &s->even, &s->nonneg_multipliers, &s->even_multipliers, &s->b, &s->target};
    for (int i = 0; i < COUNT_OF(copies); i++)
        TRY(factor_create(on->owner, m->layout.modes, m->type, m->size.terms, copies[i]));
    TRY(factor_clone(on->owner, &s->near.c, &s->c));
    TRY(matrix_clone(on->owner, s->near.grams, &s->inverses));
    TRY(POOL_NEW(on->owner, s->c.local.rows, &s->weights));
    TRY(POOL_NEW(on->owner, 1, &s->stiffness));
    TRY(take_start(s, m, f->run->problem.constraints.has_nonneg_core));
    matrix_fill(s->near.c.local, 1);
    for (int i = 0; i < COUNT_OF(names); i++) TRY(keep_factor(on, names[i], copies[i]));
    TRY(keep_factor(on, "scores", &s->c));
    TRY(keep_numbers(on, "h", m->size.terms * m->size.terms, s->near.h.data));
    TRY(keep_numbers(on, "stiffness", 1, s->stiffness));
    return fit_fills_gaps(f) ? fit_measure(f) : TENFOLD_OK;
}

const method parafac2_admm = {"admm", TAKES_CONSTRAINTS | TAKES_GAPS, parafac2_cost, parafac2_prepare, .begin = begin,
                              sweep};
