/* ALS under constraints and over the observed entries. A sweep solves for each factor that is not fixed, and then for
 * the weights. It lowers ‖X − model‖² plus the penalties of constraints/penalties.h. Where gaps are left out, row i of
 * a factor has its own equations, bᵢ Vᵢ = mᵢ, with Vᵢ summed over the observed entries of its slice (Tomasi and Bro,
 * 2005). */
#include "solve/cp/constrained.h"

#include <float.h>
#include <math.h>

#include "data/gaps.h"
#include "dist/alike.h"
#include "linalg/quadratic.h"
#include "solve/constraints/factor_problem.h"
#include "solve/constraints/penalties.h"
#include "solve/cp/feasible.h"
#include "solve/cp/system.h"

typedef struct sweeper {
    const dataset *data;
    const fit *fit;
    cp_system *system;
    const constraints *limits;
    penalties penalties;
} sweeper;

static tenfold_status measure_columns(const sweeper *s, int mode) {
    return penalties_measure(&s->penalties, mode, &s->system->model->factors[mode], NULL);
}

/* Relative to ‖X‖². */
static double sweeper_penalty(const sweeper *s) {
    return penalties_total(&s->penalties, s->system->model->weights) / (s->data->norm * s->data->norm);
}

/* The prior's part of the equations is over all entries. So Vᵢ is blended with V as X is with the centre, and gets the
 * ridge that V's diagonal has. */
static void add_prior(const sweeper *s, matrix row_grams, matrix pairs) {
    matrix gram = s->system->others;
    double share = s->data->blend.share;
    double ridge_share = s->system->ridge / (1 + s->system->ridge);
    if (share == 0 && ridge_share == 0) return;
    for (int64_t t = 0; t < gram.rows; t++)
        for (int64_t r = 0; r <= t; r++)
            matrix_set(pairs, 0, pair_index(r, t), (share + (r == t ? ridge_share : 0)) * matrix_get(gram, r, t));
    for (int64_t i = 0; i < row_grams.rows; i++) matrix_axpby(1, pairs, 1 - share, matrix_rows(row_grams, i, 1));
}

static tenfold_status pose_problem(pool *owner, const sweeper *s, int mode, factor_problem *result) {
    const model *m = s->system->model;
    factor *row_grams = NULL;
    double *ridge = NULL;
    double weight = fit_data_weight(s->fit);
    TRY(cp_system_build(s->system, mode));
    TRY(POOL_NEW(owner, m->size.terms, &ridge));
    for (int64_t r = 0; r < m->size.terms; r++)
        ridge[r] = penalties_ridge(&s->penalties, mode, r, m->weights[r]) / weight;
    if (s->fit->leaves_gaps_out) {
        matrix pairs;
        TRY(POOL_NEW(owner, 1, &row_grams));
        TRY(data_observed_grams(owner, s->data, m, mode, row_grams));
        TRY((mode_ties_rows(&s->limits->modes[mode]) ? factor_sum_copies : factor_sum_portion)(row_grams));
        TRY(matrix_create(owner, row_grams->local.type, 1, row_grams->local.columns, &pairs));
        add_prior(s, row_grams->local, pairs);
    }
    *result = (factor_problem){.right = &s->system->mttkrp[mode],
                               .gram = s->system->others,
                               .row_grams = row_grams,
                               .ridge = ridge,
                               .l1 = s->penalties.l1[mode] / weight,
                               .smooth = s->penalties.smooth[mode] / weight,
                               .nonneg = s->limits->modes[mode].nonneg,
                               .unimodal = s->limits->modes[mode].unimodal,
                               .scale = data_gram_scale(s->data),
                               .precision = dtype_epsilon(m->type)};
    return TENFOLD_OK;
}

/* The factor with the weights in it. */
static tenfold_status weigh_factor(pool *owner, const model *m, int mode, factor *result) {
    TRY(factor_clone(owner, &m->factors[mode], result));
    matrix_scale_columns(result->local, m->weights);
    return TENFOLD_OK;
}

/* A column that vanishes keeps its direction. A trace of the old factor, far below rounding, puts that direction into
 * the Gram matrix. */
static tenfold_status solve_factor(cp_system *system, int mode, const factor_problem *problem) {
    const double trace_share = 1e-100;
    SCOPED_POOL(scratch);
    const model *m = system->model;
    matrix a = m->factors[mode].local;
    double trace = trace_share * system->data->norm;
    factor b;
    factor traced;
    TRY(weigh_factor(&scratch, m, mode, &b));
    TRY(factor_solve_constrained(&b, problem));
    TRY(factor_clone(&scratch, &b, &traced));
    matrix_axpby(trace, a, 1, traced.local);
    TRY(cp_system_normalise(system, mode, &traced));
    for (int64_t r = 0; r < m->size.terms; r++) {
        if (m->weights[r] < trace / DBL_EPSILON) m->weights[r] = 0;
        if (m->weights[r] != 0)
            matrix_axpby(1 / m->weights[r], matrix_columns(b.local, r, 1), 0, matrix_columns(a, r, 1));
    }
    return TENFOLD_OK;
}

/* M as it would be if the missing entries held the model's values. */
static tenfold_status filled_right_side(pool *owner, const model *m, int mode, const factor_problem *problem,
                                        factor *result) {
    factor b;
    TRY(factor_clone(owner, problem->right, result));
    if (!problem->row_grams) return TENFOLD_OK;
    TRY(weigh_factor(owner, m, mode, &b));
    factor_problem_apply(problem, b.local, result->local);
    matrix_axpby(1, problem->right->local, -1, result->local);
    matrix_multiply(1, b.local, PLAIN, problem->gram, PLAIN, 1, result->local);
    return TENFOLD_OK;
}

/* With orthonormal columns the components do not overlap, so the best factor is the polar factor of M Λ. */
static tenfold_status rotate_factor(const model *m, int mode, const factor_problem *problem) {
    const double least_pull = 1e-10; /* which keeps a collapsed component's column determined */
    SCOPED_POOL(scratch);
    const factor *a = &m->factors[mode];
    int64_t rank = m->size.terms;
    double largest = 0;
    double *pull = NULL;
    factor right;
    TRY(filled_right_side(&scratch, m, mode, problem, &right));
    TRY(POOL_NEW(&scratch, rank, &pull));
    for (int64_t r = 0; r < rank; r++) largest = fmax(largest, m->weights[r]);
    for (int64_t r = 0; r < rank; r++) pull[r] = largest > 0 ? fmax(m->weights[r] / largest, least_pull) : 1;
    matrix_copy(a->local, right.local);
    matrix_scale_columns(a->local, pull);
    TRY(factor_make_polar(a));
    for (int64_t r = 0; r < rank; r++)
        m->weights[r] =
            creal(matrix_inner(matrix_columns(factor_share(a), r, 1), matrix_columns(factor_share(&right), r, 1))) /
            (creal(matrix_get(problem->gram, r, r)) + problem->ridge[r]);
    TRY(team_total(m->layout.team, rank, m->weights));
    for (int64_t r = 0; r < rank; r++) m->weights[r] = fmax(0, m->weights[r]);
    return TENFOLD_OK;
}

static tenfold_status update_factor(const sweeper *s, int mode, const factor_problem *problem) {
    enum { MOST_ROTATIONS = 30 };
    const model *m = s->system->model;
    /* Filling goes as fast as the observed share, but repeating it needs no pass over the tensor. */
    int rotations = problem->row_grams ? (int)fmin(MOST_ROTATIONS, ceil(2 / data_observed_share(s->data))) : 1;
    bool is_orthogonal = s->limits->modes[mode].orthogonal;
    for (int i = 0; is_orthogonal && i < rotations; i++) TRY(rotate_factor(m, mode, problem));
    TRY(is_orthogonal ? cp_system_refresh(s->system, mode) : solve_factor(s->system, mode, problem));
    return measure_columns(s, mode);
}

/* The squared error is ‖X‖² − 2 hᵀλ + λᵀG λ, where h is the system's inner products. This finds G. */
static tenfold_status pose_weights(pool *owner, const cp_system *system, int mode, const factor_problem *problem,
                                   matrix *result) {
    matrix own = factor_portion(&system->model->factors[mode]);
    matrix pairs = problem->row_grams ? factor_portion(problem->row_grams) : matrix_rows(own, 0, 0);
    TRY(matrix_create(owner, TENFOLD_FLOAT64, own.columns, own.columns, result));
    for (int64_t s = 0; s < own.columns; s++)
        for (int64_t r = 0; r <= s; r++) {
            double complex sum =
                problem->row_grams ? 0 : matrix_get(system->grams[mode], s, r) * matrix_get(problem->gram, r, s);
            for (int64_t i = 0; i < pairs.rows; i++)
                sum += matrix_get(own, i, r) * matrix_get(pairs, i, pair_index(r, s)) * conj(matrix_get(own, i, s));
            matrix_set(*result, r, s, sum);
            matrix_set(*result, s, r, sum);
        }
    return problem->row_grams ? team_sum(system->model->layout.team, 1, &(summand){*result, true}) : TENFOLD_OK;
}

/* With the directions held, the objective is quadratic in the weights. Solving for them makes a collapse exact. */
static tenfold_status solve_weights(const sweeper *s, matrix equations) {
    SCOPED_POOL(scratch);
    const model *m = s->system->model;
    int64_t rank = m->size.terms;
    double damping = damping_for(dtype_epsilon(m->type)) * data_gram_scale(s->data);
    double weight = fit_data_weight(s->fit);
    const penalties *p = &s->penalties;
    quadratic q;
    TRY(quadratic_create(&scratch, rank, rank - 1, 1, &q));
    q.nonneg = true;
    for (int64_t r = 0; r < rank; r++) {
        for (int64_t t = r; t < rank; t++) *quadratic_entry(&q, r, t) = creal(matrix_get(equations, r, t));
        *quadratic_entry(&q, r, r) += damping + penalties_sum(p, p->square, r, NO_MODE) / weight;
        q.linear[r] = s->system->inner[r] + damping * m->weights[r] - penalties_sum(p, p->linear, r, NO_MODE) / weight;
    }
    quadratic_minimise(&q, m->weights);
    return team_unify(m->layout.team, rank * (int64_t)sizeof *m->weights, m->weights);
}

static tenfold_status finish_sweep(const sweeper *s, fit *f, int mode, const factor_problem *problem) {
    SCOPED_POOL(scratch);
    const model *m = &f->model;
    int64_t rank = m->size.terms;
    matrix equations;
    overlap sums = {0};
    TRY(pose_weights(&scratch, s->system, mode, problem, &equations));
    TRY(solve_weights(s, equations));
    f->penalty = sweeper_penalty(s);
    if (fit_fills_gaps(f)) return fit_measure(f);
    for (int64_t r = 0; r < rank; r++) {
        sums.inner += m->weights[r] * s->system->inner[r];
        sums.term_squares += m->weights[r] * m->weights[r];
        for (int64_t t = 0; t < rank; t++)
            sums.squares += m->weights[r] * m->weights[t] * creal(matrix_get(equations, r, t));
    }
    return fit_estimate(f, sums);
}

/* A column that would vanish keeps its direction and gets a weight of 0, from which it may recover. */
static tenfold_status sweep(fit *f) {
    const sweeper *s = f->state;
    int last = f->model.layout.order - 1;
    while (last > 0 && s->limits->modes[last].fixed) last--;
    for (int n = 0; n <= last; n++) {
        SCOPED_POOL(scratch);
        factor_problem problem;
        bool fixed = s->limits->modes[n].fixed;
        if (fixed && n < last) continue;
        TRY(pose_problem(&scratch, s, n, &problem));
        TRY(fixed ? cp_system_refresh(s->system, n) : update_factor(s, n, &problem));
        if (n == last) TRY(finish_sweep(s, f, n, &problem));
    }
    return TENFOLD_OK;
}

static tenfold_status refresh(fit *f) {
    const sweeper *s = f->state;
    for (int n = 0; n < f->model.layout.order; n++) TRY(measure_columns(s, n));
    return cp_system_refresh_all(s->system);
}

static tenfold_status leaves_gaps_out(const fit *f, bool *result) {
    return gaps_are_best_left_out(f->data, f->model.size.terms, result);
}

static tenfold_status begin(fit *f, const section *on) {
    sweeper *s = NULL;
    TRY(POOL_NEW(on->owner, 1, &s));
    f->state = s;
    *s = (sweeper){f->data, f, .limits = &f->run->problem.constraints};
    TRY(cp_system_of_fit(on->owner, f, &s->system));
    TRY(penalties_create(on->owner, &f->run->problem, f->model.size.terms, f->data->norm, 1, &s->penalties));
    for (int n = 0; n < f->model.layout.order; n++) TRY(measure_columns(s, n));
    f->penalty = sweeper_penalty(s);
    return TENFOLD_OK;
}

static tenfold_status extrapolate(fit *f, double momentum) {
    const constraints *limits = &f->run->problem.constraints;
    const model *m = &f->model;
    for (int n = 0; n < m->layout.order; n++)
        if (!limits->modes[n].fixed)
            matrix_axpby(-momentum, f->earlier.factors[n].local, 1 + momentum, m->factors[n].local);
    for (int64_t r = 0; r < m->size.terms; r++)
        m->weights[r] = fmax(0, m->weights[r] + momentum * (m->weights[r] - f->earlier.weights[r]));
    TRY(model_unit_columns(m));
    return cp_make_feasible(limits, m);
}

static tenfold_status prepare(const run *r, const model *m) {
    TRY(cp_condition_start(r, m));
    return cp_make_feasible(&r->problem.constraints, m);
}

static method_cost cost_of(const job_share *share, const plan *job, const model_size *size) {
    method_cost total = cp_sweep_cost(share, size, 2);
    total.scratch_bytes += constrained_solve_bytes(share, job);
    return total;
}

const method cp_constrained_als = {
    "als", TAKES_CONSTRAINTS | TAKES_GAPS, cost_of, prepare, .begin = begin, sweep, leaves_gaps_out, refresh};
const method cp_extrapolated_constrained_als = {
    "als",      TAKES_CONSTRAINTS | TAKES_GAPS, cost_of, prepare, .begin = begin, sweep, leaves_gaps_out, refresh,
    extrapolate};
