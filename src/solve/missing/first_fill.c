#include "solve/missing/first_fill.h"

#include <math.h>

#include "data/gaps.h"
#include "model/planted.h"
#include "solve/constraints/factor_problem.h"
#include "solve/driver/iterate.h"

static tenfold_status leaves_gaps_out(const fit *f, bool *result) {
    (void)f;
    *result = true;
    return TENFOLD_OK;
}

static tenfold_status begin(fit *f, const section *on) {
    (void)on;
    f->error = 1;
    data_use_factors(f->data, f->model.factors, f->model.size.terms, NULL);
    return TENFOLD_OK;
}

/* A penalty of 2 shrinkage Σ λᵣ, bounded by a ridge at the present weights. */
static tenfold_status update(const run *r, const model *m, int mode, double shrinkage) {
    SCOPED_POOL(scratch);
    const factor *a = &m->factors[mode];
    double *ridge = NULL;
    factor right;
    factor grams;
    factor_problem problem = {&right, .row_grams = &grams, .scale = data_gram_scale(r->problem.data),
                              .precision = dtype_epsilon(m->type)};
    TRY(POOL_NEW(&scratch, m->size.terms, &ridge));
    for (int64_t j = 0; j < m->size.terms; j++) ridge[j] = shrinkage / fmax(m->weights[j], shrinkage);
    problem.ridge = ridge;
    TRY(matrix_create(&scratch, a->local.type, m->size.terms, m->size.terms, &problem.gram));
    TRY(factor_clone(&scratch, a, &right));
    TRY(data_contract(r->problem.data, mode, &right));
    TRY(data_observed_grams(&scratch, r->problem.data, m, mode, &grams));
    TRY(factor_solve_constrained(a, &problem));
    data_invalidate(r->problem.data, mode);
    return factor_normalise(a, m->weights);
}

/* The shrinkage is a little under the weight of the best component in white noise of the residual's size, which starves
 * the components that fit only noise or gaps. */
static tenfold_status sweep(fit *f) {
    const layout *on = &f->model.layout;
    double rows = 0;
    for (int n = 0; n < on->order; n++) rows += (double)on->shape[n];
    double shrinkage = 0.7 * f->error * f->data->norm * sqrt(rows / layout_places(on));
    for (int n = 0; n < on->order; n++) TRY(update(f->run, &f->model, n, shrinkage));
    return fit_measure(f);
}

/* Further starts are random mixtures of the first one's columns. */
static tenfold_status seed_factor(const run *r, int64_t start, int mode, const factor *a) {
    SCOPED_POOL(scratch);
    matrix mixing;
    matrix mixed;
    double *norms = NULL;
    TRY(data_seed_columns(r->problem.data, mode, a));
    if (start == 0) return TENFOLD_OK;
    TRY(matrix_create(&scratch, a->local.type, a->local.columns, a->local.columns, &mixing));
    matrix_randomise(mixing, random_branch(run_key(r, "mixing", start), mode), 0);
    TRY(matrix_product(&scratch, a->local, PLAIN, mixing, PLAIN, &mixed));
    matrix_copy(a->local, mixed);
    TRY(POOL_NEW(&scratch, mixed.columns, &norms));
    return factor_normalise(a, norms);
}

tenfold_status fit_observed_with_shrinkage(run *r, const section *on, int64_t rank, int64_t start, model *m,
                                           double *error) {
    static const method shrinking_als = {"guessing gaps", .begin = begin, sweep, leaves_gaps_out};
    const layout *whole = &r->problem.data->layout;
    run preparing =
        run_preparing(r, least_squares(r->problem.data), (stop_rules){40, .tol = 3e-3, .target_error = 1e-4});
    const fit *f = NULL;
    TRY(data_fill(r->problem.data, (filling){0}));
    TRY(model_create(on->owner, &CP_SIZE(rank), r->problem.data->type, whole, m));
    model_randomise(m, run_key(r, "first fill", 0));
    TRY(model_unit_columns(m));
    for (int n = 0; !fit_is_saved(on) && n < whole->order; n++) TRY(seed_factor(r, start, n, &m->factors[n]));
    for (int64_t j = 0; j < rank; j++)
        m->weights[j] = r->problem.data->norm / sqrt((double)rank * data_gram_scale(r->problem.data));
    TRY(iterate(&preparing, on, &shrinking_als, start_at(m), &f));
    *error = f->error;
    return TENFOLD_OK;
}

int64_t first_fill_rank(int order, const int64_t *ranks) {
    int64_t widest = 0;
    for (int n = 0; n < order; n++) widest = max64(widest, ranks[n]);
    return min64(2 * widest + 2, 24);
}

/* Filling alone failed at 15 observed entries for each number of the model, and did well at 150. */
tenfold_status first_fill(run *r, const section *on, const model *tucker, double *error) {
    const layout *whole = &tucker->layout;
    int64_t rank = first_fill_rank(whole->order, tucker->size.ranks);
    bool are_few =
        data_observed_share(r->problem.data) < 0.5 && data_observed(r->problem.data) < 50 * model_parameters(tucker);
    bool is_within_reach = observed_grams_fit(whole->order, whole->shape, rank);
    section own = section_within(on, "first", NULL);
    model m;
    for (int n = 0; n < whole->order; n++) is_within_reach &= tucker->size.ranks[n] <= rank;
    *error = 1;
    if (!are_few || !is_within_reach) {
        TRY(data_fill(r->problem.data, (filling){0}));
        return gaps_fill_with_mean(r->problem.data);
    }
    TRY(fit_observed_with_shrinkage(r, &own, rank, 0, &m, error));
    return data_fill(r->problem.data, (filling){.model = &m});
}
