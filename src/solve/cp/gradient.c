/* CP by the methods that move all the factors at once (Acar, Dunlavy and Kolda, 2011; Sorber, Van Barel and De
 * Lathauwer, 2013). With the Mₙ and Vₙ of als.c, and weights of 1,
 *
 *     loss = ½ ‖X − model‖² / ‖X‖²,    ∂loss / ∂Aₙ = (Aₙ Vₙ − Mₙ) / ‖X‖². */
#include "solve/cp/gradient.h"

#include <math.h>

#include "solve/cost/steps.h"
#include "solve/cp/curvature.h"
#include "solve/cp/system.h"
#include "solve/optimise/optimisers.h"

typedef struct cp_loss {
    fit *fit;
    cp_system *system;
    int order;
    double unit;           /* 1 / ‖X‖² */
    bool has_first_mttkrp; /* from measuring the present point */

    cp_curvature *curvature; /* for Gauss-Newton */
} cp_loss;

/* The pass that gives the error serves the gradient too. */
static tenfold_status measure(void *context) {
    cp_loss *loss = context;
    loss->has_first_mttkrp = !loss->fit->data->missing && loss->system->ridge == 0 && loss->fit->measures_exactly == 0;
    TRY(cp_system_refresh_all(loss->system));
    if (!loss->has_first_mttkrp) return fit_measure(loss->fit);
    TRY(cp_system_build(loss->system, 0));
    TRY(cp_system_refresh(loss->system, 0));
    return fit_estimate(loss->fit, cp_system_overlap(loss->system, 0));
}

/* Aₙ Vₙ − Mₙ */
static tenfold_status gradient(void *context, const unknowns *result) {
    const cp_loss *loss = context;
    cp_system *s = loss->system;
    double weight = loss->unit * fit_data_weight(loss->fit);
    for (int n = 0; n < loss->order; n++) {
        matrix part = result->parts[n].local;
        cp_system_multiply_grams(s, n);
        if (n > 0 || !loss->has_first_mttkrp) TRY(data_contract(s->data, n, &s->mttkrp[n]));
        matrix_copy(part, s->mttkrp[n].local);
        matrix_multiply(weight, s->model->factors[n].local, PLAIN, s->others, PLAIN, -weight, part);
    }
    return TENFOLD_OK;
}

static tenfold_status linearise(void *context, double damping) {
    return cp_curvature_linearise(((const cp_loss *)context)->curvature, damping);
}

static tenfold_status curvature(void *context, const unknowns *v, double *result) {
    return cp_curvature_along(((const cp_loss *)context)->curvature, v, result);
}

static tenfold_status solve(void *context, const unknowns *v, const unknowns *result) {
    return cp_curvature_solve(((const cp_loss *)context)->curvature, v, result);
}

static tenfold_status create_objective(pool *owner, fit *f, objective *result) {
    cp_loss *loss = NULL;
    TRY(POOL_NEW(owner, 1, &loss));
    *loss = (cp_loss){.fit = f, .order = f->model.layout.order, .unit = 1 / (f->data->norm * f->data->norm)};
    TRY(cp_system_of_fit(owner, f, &loss->system));
    *result = (objective){{0}, loss, measure, gradient, linearise, curvature, solve};
    return unknowns_of_model(owner, &f->model, &result->point);
}

tenfold_status cp_objective(pool *owner, fit *f, objective *result) {
    TRY(create_objective(owner, f, result));
    cp_loss *loss = result->context;
    return cp_curvature_create(owner, loss->system, &loss->curvature);
}

static void absorb_weights(const model *m) {
    matrix_scale_columns(m->factors[0].local, m->weights);
    for (int64_t r = 0; r < m->size.terms; r++) m->weights[r] = 1;
}

tenfold_status cp_balance(const model *m) {
    SCOPED_POOL(scratch);
    double *shares = NULL;
    TRY(POOL_NEW(&scratch, m->size.terms, &shares));
    TRY(model_unit_columns(m));
    for (int64_t r = 0; r < m->size.terms; r++) {
        shares[r] = pow(fabs(m->weights[r]), 1.0 / m->layout.order);
        m->weights[r] = copysign(shares[r], m->weights[r]);
    }
    for (int n = 1; n < m->layout.order; n++) matrix_scale_columns(m->factors[n].local, shares);
    absorb_weights(m);
    return TENFOLD_OK;
}

static tenfold_status begin_objective(fit *f, const section *on, objective *goal) {
    absorb_weights(&f->model);
    return create_objective(on->owner, f, goal);
}

/* The user's rate is for ½‖X − model‖² in the tensor's own units. Factor 0 has taken the data's rescaling. */
static tenfold_status begin_gd(fit *f, const section *on) {
    const dataset *data = f->data;
    double rate = f->run->plan->learning_rate * data->norm * data->norm;
    double *rates = NULL;
    objective goal;
    TRY(POOL_NEW(on->owner, MAX_ORDER, &rates));
    for (int n = 0; n < MAX_ORDER; n++) rates[n] = n == 0 ? rate : ldexp(rate, 2 * data->exponent);
    TRY(begin_objective(f, on, &goal));
    return descent_begin(f, on, &goal, f->run->plan->learning_rate > 0 ? rates : NULL);
}

static tenfold_status begin_lbfgs(fit *f, const section *on) {
    objective goal;
    TRY(begin_objective(f, on, &goal));
    return lbfgs_begin(f, on, &goal);
}

static tenfold_status begin_gn(fit *f, const section *on) {
    objective goal;
    if (!f->is_restored) TRY(cp_balance(&f->model));
    absorb_weights(&f->model);
    TRY(cp_objective(on->owner, f, &goal));
    return gauss_newton_begin(f, on, &goal);
}

static tenfold_status prepare(const run *r, const model *m) {
    (void)r;
    return cp_balance(m);
}

/* The Mₙ beside the optimiser's vectors, and a square for each mode. */
static method_cost cost_with(const job_share *share, const model_size *size, int vectors) {
    enum { SHARED_SQUARES = 6 };
    double squares = (share->own.box.order + SHARED_SQUARES) * gram_bytes(share, size);
    return (method_cost){tree_cost(share, size, false), (1 + vectors) * factors_bytes(share, size),
                         largest_factor_bytes(share, size) + squares};
}

static method_cost cost_of_gd(const job_share *share, const plan *job, const model_size *size) {
    (void)job;
    return cost_with(share, size, DESCENT_VECTORS);
}

static method_cost cost_of_lbfgs(const job_share *share, const plan *job, const model_size *size) {
    (void)job;
    return cost_with(share, size, LBFGS_VECTORS);
}

static method_cost cost_of_gn(const job_share *share, const plan *job, const model_size *size) {
    method_cost total = cost_with(share, size, GAUSS_NEWTON_VECTORS);
    (void)job;
    total.scratch_bytes += cp_curvature_squares(share->own.box.order) * gram_bytes(share, size);
    return total;
}

/* Plain descent is defined on the user's own scaling, so it takes a start raw. */
const method cp_gd = {"gd",
                      TAKES_GAPS | TAKES_LEARNING_RATE,
                      cost_of_gd,
                      prepare,
                      .takes_start_raw = true,
                      begin_gd,
                      descent_step,
                      .divergence = "try a tenth of the --learning-rate, or leave it out for a line search",
                      .shows_loss = true};
const method cp_lbfgs = {"lbfgs",    TAKES_GAPS,        cost_of_lbfgs, prepare, .begin = begin_lbfgs,
                         lbfgs_step, .shows_loss = true};
const method cp_gn = {"gn",
                      TAKES_GAPS | SUITS_FEW_ENTRIES,
                      cost_of_gn,
                      prepare,
                      .begin = begin_gn,
                      gauss_newton_step,
                      .shows_loss = true};
