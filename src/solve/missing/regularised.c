/* With an effect eₙ(i) for each slice i of each mode n, and components of unit columns, this minimises
 *
 *     ‖X − Σₙ eₙ − Σᵣ λᵣ aᵣ⁰ ∘ … ∘ aᵣᴺ⁻¹‖² + Σₙ ‖eₙ − its mean‖² + 2 τ Σᵣ λᵣ
 *
 * over the observed entries, by alternating least squares. The last sum stands for the nuclear norm (Bazerque, Mateos
 * and Giannakis, 2013). τ follows the residual, as in the square-root lasso, so there is nothing to tune. */
#include "solve/missing/regularised.h"

#include <math.h>

#include "model/planted.h"
#include "solve/constraints/factor_problem.h"
#include "solve/driver/iterate.h"

/* τ over the weight of the best component in white noise of the residual's size. A little under 1 starves those that
 * fit only noise or gaps. On seven real tensors, no fixed τ had a held-out error more than a tenth lower, but for one
 * of very little noise. */
static const double SHRINKAGE = 0.7;
/* Each effect is pulled toward its mode's mean as by so many entries. */
static const double EFFECT_RIDGE = 1;
static const stop_rules ROUGH_FIT = {40, .tol = 3e-3, .target_error = 1e-4};

/* Component n is the effect of mode n. It has a weight of 1, and columns of ones in the other modes. */
static int64_t count_components(const model *m) {
    return m->size.terms - m->layout.order;
}

static factor components_of(const model *m, int mode) {
    return factor_columns(&m->factors[mode], m->layout.order, count_components(m));
}

/* Moves the columns of ones to the right-hand side, and leaves them equations that keep them. */
static void hold_ones(const factor_problem *p, int order, int mode) {
    matrix right = p->right->local;
    for (int64_t i = 0; i < right.rows; i++)
        for (int64_t held = 0; held < order; held++)
            for (int64_t r = 0; held != mode && r < right.columns; r++) {
                bool is_free = r == mode || r >= order;
                if (is_free) matrix_set(right, i, r, matrix_get(right, i, r) - gram_entry(p, i, held, r));
                if (r == held) matrix_set(right, i, r, 1);
                matrix_set(p->row_grams->local, i, pair_index(min64(r, held), max64(r, held)), r == held);
            }
}

/* The mean is that of what the other terms leave of the observed entries. */
static tenfold_status pull_effect_to_mean(const factor_problem *p, const factor *a, int mode) {
    matrix right = p->right->local;
    double complex sums[2] = {0}; /* of what is left, and of ones */
    for (int64_t i = 0; i < factor_share(a).rows; i++) {
        sums[0] += matrix_get(right, i, mode);
        sums[1] += gram_entry(p, i, mode, mode);
        for (int64_t r = 0; r < right.columns; r++)
            if (r != mode) sums[0] -= matrix_get(a->local, i, r) * gram_entry(p, i, r, mode);
    }
    TRY(team_total(a->rows.along.team, 2 * COUNT_OF(sums), (double *)sums));
    for (int64_t i = 0; i < right.rows; i++)
        matrix_set(right, i, mode, matrix_get(right, i, mode) + EFFECT_RIDGE * sums[0] / creal(sums[1]));
    return TENFOLD_OK;
}

/* 2 τ λ is bounded by τ (λ² / λ₀ + λ₀), which is a ridge at the present weights λ₀. */
static tenfold_status update(const dataset *data, const model *m, int mode, double tau) {
    SCOPED_POOL(scratch);
    const factor *a = &m->factors[mode];
    int order = m->layout.order;
    factor components = components_of(m, mode);
    double *ridge = NULL;
    factor right;
    factor grams;
    TRY(POOL_NEW(&scratch, m->size.terms, &ridge));
    ridge[mode] = EFFECT_RIDGE;
    for (int64_t r = order; r < m->size.terms; r++) ridge[r] = tau / fmax(m->weights[r], tau);
    factor_problem equations = {&right, .row_grams = &grams, ridge, .scale = data_gram_scale(data),
                                dtype_epsilon(m->type)};
    TRY(matrix_create(&scratch, a->local.type, m->size.terms, m->size.terms, &equations.gram));
    TRY(factor_clone(&scratch, a, &right));
    TRY(data_contract(data, mode, &right));
    TRY(data_observed_grams(&scratch, data, m, mode, &grams));
    matrix_scale_columns(a->local, m->weights);
    hold_ones(&equations, order, mode);
    TRY(pull_effect_to_mean(&equations, a, mode));
    TRY(factor_solve_constrained(a, &equations));
    data_invalidate(data, mode);
    return count_components(m) > 0 ? factor_normalise(&components, m->weights + order) : TENFOLD_OK;
}

static tenfold_status sweep(fit *f) {
    const layout *on = &f->model.layout;
    double rows = 0;
    for (int n = 0; n < on->order; n++) rows += (double)on->shape[n];
    double tau = SHRINKAGE * f->error * f->data->norm * sqrt(rows / layout_places(on));
    for (int n = 0; n < on->order; n++) TRY(update(f->data, &f->model, n, tau));
    return fit_measure(f);
}

static tenfold_status begin(fit *f, const section *on) {
    (void)on;
    f->error = f->start.gap_error;
    data_use_factors(f->data, f->model.factors, f->model.size.terms, NULL);
    return TENFOLD_OK;
}

static tenfold_status leaves_gaps_out(const fit *f, bool *result) {
    (void)f;
    *result = true;
    return TENFOLD_OK;
}

/* `error` is that of the start, and then of the result. */
static tenfold_status improve(const run *r, const section *on, stop_rules rules, const model *m, double *error) {
    static const method shrinking_als = {"guessing gaps", .begin = begin, sweep, leaves_gaps_out};
    run preparing = run_preparing(r, least_squares(r->problem.data), rules);
    const fit *f = NULL;
    TRY(iterate(&preparing, on, &shrinking_als, (starting_point){*m, .gap_error = *error}, &f));
    *error = f->error;
    return TENFOLD_OK;
}

static tenfold_status create_model(pool *owner, const dataset *data, int64_t components, model **result) {
    TRY(POOL_NEW(owner, 1, result));
    return model_create(owner, &CP_SIZE(data->layout.order + components), data->type, &data->layout, *result);
}

/* One sweep is all but exact for scattered gaps, and near enough for others. */
tenfold_status slice_means_model(run *r, const section *on, const model **result, double *error) {
    section own = section_within(on, "means", NULL);
    model *m = NULL;
    TRY(create_model(own.owner, r->problem.data, 0, &m));
    for (int n = 0; n < m->layout.order; n++) {
        matrix_fill(m->factors[n].local, 1);
        matrix_zero(matrix_columns(m->factors[n].local, n, 1));
    }
    *result = m;
    *error = 1;
    return improve(r, &own, (stop_rules){.max_iterations = 1}, m, error);
}

/* Further starts are random mixtures of the first one's columns. */
static tenfold_status seed_factor(const run *r, int64_t start, int mode, const factor *a) {
    SCOPED_POOL(scratch);
    matrix mixing;
    matrix mixed;
    double *norms = NULL;
    TRY(data_seed_columns(r->problem.data, mode, a));
    TRY(POOL_NEW(&scratch, a->local.columns, &norms));
    if (start == 0) return factor_normalise(a, norms);
    TRY(matrix_create(&scratch, a->local.type, a->local.columns, a->local.columns, &mixing));
    matrix_randomise(mixing, random_branch(run_key(r, "mixing", start), mode), 0);
    TRY(matrix_product(&scratch, a->local, PLAIN, mixing, PLAIN, &mixed));
    matrix_copy(a->local, mixed);
    return factor_normalise(a, norms);
}

/* The components begin as singular vectors, with the means in the gaps, and share what the means leave. */
static tenfold_status start_from_means(const run *r, int64_t start, const model *means, double error, const model *m) {
    const dataset *data = r->problem.data;
    int order = m->layout.order;
    model_randomise(m, run_key(r, "first fill", 0));
    TRY(data_fill(data, (filling){.model = means}));
    for (int n = 0; n < order; n++) {
        factor components = components_of(m, n);
        matrix_copy(matrix_columns(m->factors[n].local, 0, order), means->factors[n].local);
        TRY(seed_factor(r, start, n, &components));
    }
    double weight = error * data->norm / sqrt((double)count_components(m) * data_observed_share(data));
    for (int64_t j = 0; j < m->size.terms; j++) m->weights[j] = j < order ? 1 : weight;
    return TENFOLD_OK;
}

tenfold_status regularised_model(run *r, const section *on, int64_t start, const model **result, double *error) {
    const prior *held = &r->problem.prior;
    section own = section_within(on, "regularised", NULL);
    int64_t rank = regularised_rank(r->plan);
    const model *means = held->centre;
    model *m = NULL;
    *result = held->centre;
    *error = held->centre_error;
    if (held->is_informed && start == 0) return TENFOLD_OK;
    if (!means || held->is_informed) TRY(slice_means_model(r, on, &means, error));
    *result = means;
    if (rank == 0) return TENFOLD_OK;
    TRY(create_model(own.owner, r->problem.data, rank, &m));
    if (!fit_is_saved(&own)) TRY(start_from_means(r, start, means, *error, m));
    *result = m;
    return improve(r, &own, ROUGH_FIT, m, error);
}

/* Singular vectors from few entries are mostly noise, so it takes many more of them to contain the signal. */
int64_t regularised_rank(const plan *job) {
    enum { LEAST_SPARE = 10, MOST_FOR_CORES = 24 };
    const model_size *size = &job->size;
    int64_t widest = 0;
    for (int n = 0; n < job->order; n++) widest = max64(widest, columns_before(size, job->order, size->terms, n));
    int64_t rank =
        kind_of(size)->has_cores ? min64(2 * widest + 2, MOST_FOR_CORES) : widest + max64(LEAST_SPARE, widest / 2);
    while (job->traits.has_slabs && rank > 0 && !observed_grams_fit(job->order, job->shape, job->order + rank)) rank--;
    return rank;
}

/* Refilling alone failed at 15 observed entries for each number of the model, and did well at 150. */
bool entries_are_few(const dataset *data, double load) {
    const double most_entries = 50;
    return data_observed_share(data) < 0.5 && most_entries * load > 1;
}
