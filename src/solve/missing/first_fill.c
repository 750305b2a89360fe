#include "solve/missing/first_fill.h"

#include <math.h>

#include "data/gaps.h"
#include "model/planted.h"
#include "solve/constraints/factor_problem.h"
#include "solve/driver/iterate.h"
#include "tensor/spectrum.h"

static tenfold_status begin(fit *f, const section *on) {
    (void)on;
    f->run->data->keeps_zeros = true;
    f->error = 1;
    data_use_factors(f->run->data, f->model.factors, f->model.size.terms, NULL);
    return TENFOLD_OK;
}

/* A penalty of 2 shrinkage Σ λᵣ, bounded by a ridge at the present weights. */
static tenfold_status update(const run *r, const model *m, int mode, double shrinkage) {
    SCOPED_POOL(scratch);
    const factor *a = &m->factors[mode];
    double *ridge = NULL;
    factor right;
    factor grams;
    factor_problem problem = {&right, .row_grams = &grams, .precision = dtype_epsilon(m->type)};
    TRY(POOL_NEW(&scratch, m->size.terms, &ridge));
    for (int64_t j = 0; j < m->size.terms; j++) ridge[j] = shrinkage / fmax(m->weights[j], shrinkage);
    problem.ridge = ridge;
    TRY(matrix_create(&scratch, a->local.type, m->size.terms, m->size.terms, &problem.gram));
    TRY(factor_clone(&scratch, a, &right));
    TRY(data_contract(r->data, mode, &right));
    TRY(data_observed_grams(&scratch, r->data, m, mode, &grams));
    TRY(factor_solve_constrained(a, &problem));
    data_invalidate(r->data, mode);
    return factor_normalise(a, m->weights);
}

/* The shrinkage is a little under the weight of the best component in white noise of the residual's size, which starves
 * the components that fit only noise or gaps. */
static tenfold_status sweep(fit *f) {
    const layout *on = &f->model.layout;
    double rows = 0;
    for (int n = 0; n < on->order; n++) rows += (double)on->shape[n];
    double shrinkage = 0.7 * f->error * f->run->data->norm * sqrt(rows / (double)size_product(on->order, on->shape));
    for (int n = 0; n < on->order; n++) TRY(update(f->run, &f->model, n, shrinkage));
    return fit_measure(f);
}

/* Filling alone failed at 15 observed entries for each number of the model, and did well at 150. */
tenfold_status first_fill(run *r, const section *on, const model *tucker, double *error) {
    static const method shrinking_als = {"guessing gaps", begin, .step = sweep};
    const layout *whole = &tucker->layout;
    double share = data_observed_share(r->data);
    int64_t widest = 0;
    for (int n = 0; n < whole->order; n++) widest = max64(widest, tucker->size.ranks[n]);
    model_size size = {TENFOLD_CP, min64(2 * widest + 2, 24), NULL};
    bool are_few =
        share < 0.5 && share * (double)size_product(whole->order, whole->shape) < 50 * model_parameters(tucker);
    *error = 1;
    TRY(data_fill(r->data, (filling){0}));
    if (!are_few || widest > size.terms || !observed_grams_fit(whole->order, whole->shape, size.terms))
        return gaps_fill_with_mean(r->data);
    section own = section_within(on, "first", NULL);
    run preparing = run_preparing(r, (stop_rules){40, .tol = 3e-3, .target_error = 1e-4});
    const fit *f = NULL;
    model m;
    TRY(model_create(own.owner, &size, tucker->type, whole, &m));
    model_randomise(&m, run_key(r, "first fill", 0));
    TRY(model_unit_columns(&m));
    for (int n = 0; n < whole->order; n++) TRY(tensor_seed_columns(data_slabs(r->data), n, &m.factors[n]));
    for (int64_t j = 0; j < size.terms; j++) m.weights[j] = r->data->norm / sqrt((double)size.terms);
    TRY(iterate(&preparing, &own, &shrinking_als, NULL, &m, &f));
    *error = f->error;
    return data_fill(r->data, (filling){.model = &m});
}
