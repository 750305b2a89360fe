/* PARAFAC2 by alternating least squares. A sweep makes two passes over the stacked slices X:
 *
 *     Y = X A,    the Pₖ, H and C of profiles.h,    Bₖ = Pₖ H diag(cₖ),    A ← Xᵀ B (BᵀB)†.
 *
 * C and H follow from the model, so that is all the state that there is. */

#include "model/normal_form.h"
#include "solve/constraints/factor_problem.h"
#include "solve/cost/steps.h"
#include "solve/cp/feasible.h"
#include "solve/parafac2/methods.h"
#include "solve/parafac2/profiles.h"

typedef struct sweeper {
    cp_system *system;
    profiles profiles;
} sweeper;

/* A column of A that would vanish keeps its direction, from which it may recover. */
static tenfold_status solve_columns(cp_system *s, bool nonneg) {
    const double trace_share = 1e-30;
    SCOPED_POOL(scratch);
    const factor *a = &s->model->factors[1];
    factor before;
    TRY(factor_clone(&scratch, a, &before));
    TRY(factor_solve_constrained(
        a, &(factor_problem){&s->mttkrp[1], s->others, .nonneg = nonneg, .precision = dtype_epsilon(s->model->type)}));
    matrix_axpby(trace_share * s->data->norm, before.local, 1, a->local);
    return cp_system_normalise(s, 1, a);
}

tenfold_status parafac2_update_columns(fit *f, cp_system *system) {
    const mode_constraint *limit = &f->run->problem.constraints.modes[1];
    TRY(cp_system_normalise(system, 0, &f->model.factors[0]));
    if (limit->fixed) cp_system_multiply_grams(system, 0);
    if (limit->fixed) return fit_estimate(f, cp_system_overlap(system, 0));
    TRY(cp_system_build(system, 1));
    matrix_scale_columns(f->model.factors[1].local, f->model.weights);
    TRY(solve_columns(system, limit->nonneg));
    return fit_estimate(f, cp_system_overlap(system, 1));
}

/* Local minima differ in the signs of C. Trying them all takes as long as `rank` sweeps of the profiles. */
static bool tries_signs(const fit *f) {
    int64_t done = f->history.count;
    return !f->run->problem.constraints.has_nonneg_core && (done < 2 || done % (4 + f->model.size.terms) == 0);
}

/* Where the passes take most of the time, the profiles get several turns for each. */
static int turns_for(const model *m) {
    enum { MOST_TURNS = 4, ENTRIES_FOR_EACH_PAIR = 100 };
    double pairs = (double)(m->size.stack->count * m->size.terms * m->size.terms);
    return (int)min64(MOST_TURNS, 1 + (int64_t)(layout_places(&m->layout) / pairs / ENTRIES_FOR_EACH_PAIR));
}

static tenfold_status sweep(fit *f) {
    const sweeper *s = f->state;
    const profiles *p = &s->profiles;
    TRY(profiles_take(p, &f->model));
    TRY(cp_system_build(s->system, 0));
    profiles_measure(p);
    if (tries_signs(f)) TRY(profiles_try_signs(p));
    for (int turn = 0; turn < turns_for(&f->model); turn++) {
        TRY(profiles_rotate(p));
        TRY(profiles_solve(p));
    }
    profiles_write(p, &f->model.factors[0]);
    return parafac2_update_columns(f, s->system);
}

static tenfold_status begin(fit *f, const section *on) {
    sweeper *s = NULL;
    TRY(POOL_NEW(on->owner, 1, &s));
    f->state = s;
    TRY(cp_system_of_fit(on->owner, f, &s->system));
    TRY(profiles_create(on->owner, &f->model, &s->profiles));
    s->profiles.y = &s->system->mttkrp[0];
    s->profiles.v = s->system->others;
    s->profiles.is_c_nonneg = f->run->problem.constraints.has_nonneg_core;
    s->profiles.keeps_h = f->run->problem.constraints.modes[1].fixed;
    return TENFOLD_OK;
}

static tenfold_status refresh(fit *f) {
    return cp_system_refresh_all(((const sweeper *)f->state)->system);
}

static tenfold_status extrapolate(fit *f, double momentum) {
    const model *m = &f->model;
    for (int n = 0; n < 2; n++) matrix_axpby(-momentum, f->earlier.factors[n].local, 1 + momentum, m->factors[n].local);
    for (int64_t r = 0; r < m->size.terms; r++) m->weights[r] += momentum * (m->weights[r] - f->earlier.weights[r]);
    return TENFOLD_OK;
}

tenfold_status parafac2_prepare(const run *r, const model *m) {
    constraints signs = {.modes[1] = r->problem.constraints.modes[1]};
    if (signs.modes[1].fixed) return TENFOLD_OK;
    TRY(model_unit_columns(m));
    if (!signs.modes[1].nonneg) signs.modes[0].nonneg = r->problem.constraints.modes[0].nonneg;
    return cp_make_feasible(&signs, m);
}

method_cost parafac2_cost(const job_share *share, const plan *job, const model_size *size) {
    enum { SQUARES_FOR_A_SLICE = 4, COPIES_FOR_ADMM = 8 };
    method_cost total = cp_sweep_cost(share, size, job->constraints.modes[0].nonneg ? COPIES_FOR_ADMM : 2);
    total.scratch_bytes +=
        SQUARES_FOR_A_SLICE * gram_bytes(share, size) * (double)size->stack->count / share_processes(share);
    return total;
}

const method parafac2_als = {
    "als", TAKES_CONSTRAINTS | TAKES_GAPS, parafac2_cost, parafac2_prepare, .begin = begin, sweep, .refresh = refresh};
const method parafac2_extrapolated_als = {"als",
                                          TAKES_CONSTRAINTS | TAKES_GAPS,
                                          parafac2_cost,
                                          parafac2_prepare,
                                          .begin = begin,
                                          sweep,
                                          .refresh = refresh,
                                          extrapolate};
