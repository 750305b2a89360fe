/* CP by the methods that move all the factors at once (Acar, Dunlavy and Kolda, 2011; Sorber, Van Barel and De
 * Lathauwer, 2013). With the Mₙ and Vₙ of als.c, and weights of 1,
 *
 *     loss = ½ ‖X − model‖² / ‖X‖²,    ∂loss / ∂Aₙ = (Aₙ Vₙ − Mₙ) / ‖X‖². */
#include "solve/cp/gradient.h"

#include <float.h>
#include <math.h>

#include "dist/alike.h"
#include "linalg/factorise.h"
#include "solve/cost/steps.h"
#include "solve/cp/system.h"
#include "solve/optimise/optimisers.h"

typedef struct cp_loss {
    fit *fit;
    cp_system *system;
    int order;
    double unit;           /* 1 / ‖X‖² */
    bool has_first_mttkrp; /* from measuring the present point */

    /* For Gauss-Newton: all are R × R. */
    matrix inverses[MAX_ORDER]; /* (unit Vₙ + damping I)⁻¹ */
    matrix crosses[MAX_ORDER];
    matrix derivative, term;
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

/* The preconditioner is the block diagonal of JᴴJ, with which a step would be that of ALS in every mode at once. */
static tenfold_status linearise(void *context, double damping) {
    const cp_loss *loss = context;
    cp_system *s = loss->system;
    team *crew = s->model->layout.team;
    TRY(cp_system_refresh_all(loss->system));
    for (int n = 0; n < loss->order; n++) {
        cp_system_multiply_grams(s, n);
        matrix_scale(s->others, loss->unit);
        matrix_add_to_diagonal(s->others, damping);
        TRY(matrix_inverse_root(s->others, DBL_EPSILON, loss->term));
        TRY(team_unify_matrix(crew, loss->term));
        matrix_multiply(1, loss->term, PLAIN, loss->term, ADJOINT, 0, loss->inverses[n]);
    }
    return TENFOLD_OK;
}

static tenfold_status precondition(void *context, const unknowns *v, const unknowns *result) {
    const cp_loss *loss = context;
    for (int n = 0; n < loss->order; n++)
        matrix_multiply(1, v->parts[n].local, PLAIN, loss->inverses[n], PLAIN, 0, result->parts[n].local);
    return TENFOLD_OK;
}

/* Bₙ Vₙ + Aₙ Dₙ for a direction B, where Dₙ is Vₙ with conj(BₘᴴAₘ) in place of each of its Gram matrices in turn. The
 * product rule builds both in one loop, as their transposes. */
static tenfold_status curvature(void *context, const unknowns *point, const unknowns *v, const unknowns *result) {
    const double flops = 8; /* for each number of the model and each column: four products */
    const cp_loss *loss = context;
    const cp_system *s = loss->system;
    const factor *factors = point->parts;
    double products = flops * (double)s->model->size.terms * model_parameters(s->model);
    TRY(work_announce(v->team, work_of_pass(s->model->type, 0, 0) + products));
    TRY(unknowns_cross(point, v, loss->order, loss->crosses));
    for (int n = 0; n < loss->order; n++) {
        int first = n == 0;
        matrix_copy(s->others, s->grams[first]);
        matrix_copy(loss->derivative, loss->crosses[first]);
        for (int m = first + 1; m < loss->order; m++) {
            if (m == n) continue;
            matrix_copy(loss->term, s->others);
            matrix_hadamard(loss->term, loss->crosses[m]);
            matrix_hadamard(loss->derivative, s->grams[m]);
            matrix_axpby(1, loss->term, 1, loss->derivative);
            matrix_hadamard(s->others, s->grams[m]);
        }
        matrix part = result->parts[n].local;
        matrix_multiply(loss->unit, v->parts[n].local, PLAIN, s->others, TRANSPOSED, 0, part);
        matrix_multiply(loss->unit, factors[n].local, PLAIN, loss->derivative, TRANSPOSED, 1, part);
    }
    return TENFOLD_OK;
}

tenfold_status cp_objective(pool *owner, fit *f, objective *result) {
    tenfold_dtype wide = dtype_wide(f->model.type);
    int64_t rank = f->model.size.terms;
    cp_loss *loss = NULL;
    TRY(POOL_NEW(owner, 1, &loss));
    *loss = (cp_loss){.fit = f, .order = f->model.layout.order, .unit = 1 / (f->data->norm * f->data->norm)};
    TRY(cp_system_of_fit(owner, f, &loss->system));
    TRY(matrix_create(owner, wide, rank, rank, &loss->derivative));
    TRY(matrix_create(owner, wide, rank, rank, &loss->term));
    for (int n = 0; n < loss->order; n++) {
        TRY(matrix_create(owner, wide, rank, rank, &loss->inverses[n]));
        TRY(matrix_create(owner, wide, rank, rank, &loss->crosses[n]));
    }
    *result = (objective){{0}, loss, measure, gradient, linearise, curvature, precondition};
    return unknowns_of_model(owner, &f->model, &result->point);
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
    return cp_objective(on->owner, f, goal);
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
    TRY(begin_objective(f, on, &goal));
    return gauss_newton_begin(f, on, &goal);
}

static tenfold_status prepare(const run *r, const model *m) {
    (void)r;
    return cp_balance(m);
}

/* The Mₙ beside the optimiser's vectors, and three squares for each mode. */
static method_cost cost_with(const job_share *share, const model_size *size, int vectors) {
    enum { SHARED_SQUARES = 6 };
    double squares = (3 * share->own.box.order + SHARED_SQUARES) * gram_bytes(share, size);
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
    total.scratch_bytes += largest_factor_bytes(share, size);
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
