/* With an effect eₙ(i) for each slice i of each mode n, and components of unit columns, this minimises
 *
 *     ‖X − Σₙ eₙ − Σᵣ λᵣ aᵣ⁰ ∘ … ∘ aᵣᴺ⁻¹‖² + Σₙ ‖eₙ − its mean‖² + 2 τ Σᵣ λᵣ
 *
 * over the observed entries, by alternating least squares. The last sum stands for the nuclear norm (Bazerque, Mateos
 * and Giannakis, 2013). τ follows the residual, as in the square-root lasso, so there is nothing to tune. */
#include "solve/missing/regularised.h"

#include <math.h>

#include "base/text.h"
#include "data/sample.h"
#include "solve/constraints/factor_problem.h"
#include "solve/driver/iterate.h"

/* Each effect is pulled toward its mode's mean as by so many entries. */
static const double EFFECT_RIDGE = 1;
/* Refilling alone failed at 15 observed entries for each number of the model, and did well at 150. */
static const double ENTRIES_FOR_EACH_NUMBER = 50;
static const stop_rules ROUGH_FIT = {40, .tol = 3e-3};
static const double NEARLY_EXACT = 1e-4; /* an error, over that of the slices' means */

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
    int64_t first = factor_portion_start(a);
    for (int64_t i = first; i < first + factor_portion(a).rows; i++) {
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
    TRY(factor_sum_portion(&grams));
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
    /* The weight of the best component in white noise of the residual's size, which starves those that fit only
     * noise or gaps. On seven real tensors that predicted better than 0.7 times as much. */
    double tau = fmax(f->error, dtype_epsilon(f->data->type)) * f->data->norm * sqrt(rows / layout_places(on));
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

/* With a key, the columns are random mixtures of the singular vectors. */
static tenfold_status seed_columns(const dataset *data, const random_key *key, int mode, const factor *a) {
    SCOPED_POOL(scratch);
    matrix mixing;
    matrix mixed;
    double *norms = NULL;
    TRY(data_seed_columns(data, mode, a));
    TRY(POOL_NEW(&scratch, a->local.columns, &norms));
    if (!key) return factor_normalise(a, norms);
    TRY(matrix_create(&scratch, a->local.type, a->local.columns, a->local.columns, &mixing));
    matrix_randomise(mixing, random_branch(*key, mode), 0);
    TRY(matrix_product(&scratch, a->local, PLAIN, mixing, PLAIN, &mixed));
    matrix_copy(a->local, mixed);
    return factor_normalise(a, norms);
}

/* Moves so many of the strongest components to the front, and gives the others weights of 0. */
static tenfold_status keep_strongest(const model *m, int64_t kept) {
    SCOPED_POOL(scratch);
    int order = m->layout.order;
    model old;
    TRY(model_clone(&scratch, m, &old));
    for (int64_t j = order; j < m->size.terms; j++) {
        int64_t strongest = order;
        for (int64_t k = order; k < m->size.terms; k++)
            strongest = old.weights[k] > old.weights[strongest] ? k : strongest;
        for (int n = 0; n < order; n++)
            matrix_copy(matrix_columns(m->factors[n].local, j, 1), matrix_columns(old.factors[n].local, strongest, 1));
        m->weights[j] = j < order + kept ? old.weights[strongest] : 0;
        old.weights[strongest] = -1;
    }
    return TENFOLD_OK;
}

/* All but the `kept` strongest components become singular vectors of the residual, and share its squares. */
static tenfold_status seed_components(const run *r, const random_key *key, int64_t kept, double error, const model *m) {
    const dataset *data = r->problem.data;
    int64_t first = m->layout.order + kept;
    int64_t count = m->size.terms - first;
    TRY(keep_strongest(m, kept));
    TRY(data_fill(data, (filling){.model = m}));
    for (int n = 0; n < m->layout.order; n++) {
        factor seeds = factor_columns(&m->factors[n], first, count);
        factor_randomise(&seeds, random_branch(run_key(r, "first fill", kept), n));
        TRY(seed_columns(data, key, n, &seeds));
    }
    for (int64_t j = first; j < m->size.terms; j++)
        m->weights[j] = error * data->norm / sqrt((double)count * data_observed_share(data));
    return TENFOLD_OK;
}

static int64_t widest_factor(const plan *job) {
    int64_t widest = 0;
    for (int n = 0; n < job->order; n++)
        widest = max64(widest, columns_before(&job->size, job->order, job->size.terms, n));
    return widest;
}

/* A weak component hides behind the strong ones' singular vectors, and shrinking soon kills a poor seed. So the spare
 * components are seeded again from what the others leave, for as long as that gains much. */
static tenfold_status fit_in_rounds(const run *r, const section *on, int64_t start, const model *m, double *error) {
    enum { MOST_ROUNDS = 8 };
    const double clear_gain = 0.9;
    stop_rules rules = ROUGH_FIT;
    rules.target_error = NEARLY_EXACT * *error;
    for (int round = 0; *error > rules.target_error && round < MOST_ROUNDS; round++) {
        section own = section_within(on, numbered_text("round", round).text, NULL);
        random_key key = random_branch(run_key(r, "mixing", start), round);
        int64_t kept = round == 0 ? 0 : min64(widest_factor(r->plan), count_components(m) / 2);
        double before = *error;
        if (!fit_is_saved(&own)) TRY(seed_components(r, start > 0 ? &key : NULL, kept, *error, m));
        TRY(improve(r, &own, rules, m, error));
        if (round > 0 && *error > clear_gain * before) break;
    }
    return TENFOLD_OK;
}

double regularised_entries(const plan *job) {
    const double least_entries = 1 << 18;
    double numbers = 0;
    for (int n = 0; n < job->order; n++) numbers += (double)job->shape[n] * (double)widest_factor(job);
    return fmax(least_entries, ENTRIES_FOR_EACH_NUMBER * numbers);
}

/* Every storage fits the same list, so that the result is the same. */
static tenfold_status add_components(const run *r, const section *on, int64_t start, const model **result,
                                     double *error) {
    SCOPED_POOL(scratch);
    run on_list = *r;
    const model *means = *result;
    model *m = NULL;
    TRY(dataset_of_observed(&scratch, r->problem.data, regularised_entries(r->plan), &on_list.problem.data));
    if (on_list.problem.data->norm == 0) return TENFOLD_OK;
    TRY(create_model(on->owner, r->problem.data, regularised_rank(r->plan), &m));
    for (int n = 0; n < m->layout.order; n++)
        matrix_copy(matrix_columns(m->factors[n].local, 0, m->layout.order), means->factors[n].local);
    *result = m;
    return fit_in_rounds(&on_list, on, start, m, error);
}

tenfold_status regularised_model(run *r, const section *on, int64_t start, const model **result, double *error) {
    enum { EXACT_ROUNDINGS = 100 };
    const prior *held = &r->problem.prior;
    section own = section_within(on, "regularised", NULL);
    *result = held->centre;
    *error = held->centre_error;
    if (held->is_informed && start == 0) return TENFOLD_OK;
    if (!held->centre || held->is_informed) TRY(slice_means_model(r, on, result, error));
    *error = fmax(*error, EXACT_ROUNDINGS * dtype_epsilon(r->problem.data->type));
    return regularised_rank(r->plan) > 0 ? add_components(r, &own, start, result, error) : TENFOLD_OK;
}

/* Singular vectors from few entries are mostly noise, so it takes many more of them to contain the signal. */
int64_t regularised_rank(const plan *job) {
    enum { LEAST_SPARE = 10, MOST_FOR_CORES = 24 };
    int64_t widest = widest_factor(job);
    int64_t rank = kind_of(&job->size)->has_cores ? min64(2 * widest + 2, MOST_FOR_CORES)
                                                  : widest + max64(LEAST_SPARE, widest / 2);
    while (job->traits.has_slabs && rank > 0 && !observed_grams_fit(job->order, job->shape, job->order + rank)) rank--;
    return rank;
}

bool regularised_spans(const plan *job, const int64_t *ranks) {
    for (int n = 0; n < job->order; n++)
        if (ranks[n] > regularised_rank(job)) return false;
    return true;
}

bool entries_are_few(const dataset *data, double load) {
    return data_observed_share(data) < 0.5 && ENTRIES_FOR_EACH_NUMBER * load > 1;
}
