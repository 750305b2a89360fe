/* CP by alternating least squares (Harshman, 1970; Carroll and Chang, 1970). For each mode n in turn,
 *
 *     Mₙ = X₍ₙ₎ conj(⊙ₘ Aₘ),    Vₙ = conj(∗ₘ AₘᴴAₘ),    over m ≠ n,
 *     Aₙ ← Mₙ Vₙ†,    λᵣ ← ‖aᵣ‖,    aᵣ ← aᵣ / λᵣ. */
#include "solve/cp/als.h"
#include "solve/cp/fused_sweep.h"

tenfold_status cp_als_update(cp_system *s, int mode) {
    const model *m = s->model;
    const factor *a = &m->factors[mode];
    TRY(cp_system_build(s, mode));
    TRY(factor_solve(a, &s->mttkrp[mode], s->others, dtype_epsilon(m->type)));
    return cp_system_normalise(s, mode, a);
}

tenfold_status cp_als_sweep(cp_system *s, fit *f) {
    int order = f->model.layout.order;
    bool is_fused = fused_sweep_pays(s);
    for (int n = 0; !is_fused && n < order; n++) TRY(cp_als_update(s, n));
    if (is_fused) TRY(fused_sweep(s));
    return fit_estimate(f, cp_system_overlap(s, order - 1));
}

static tenfold_status begin(fit *f, const section *on) {
    return cp_system_of_fit(on->owner, f, (cp_system **)&f->state);
}

static tenfold_status sweep(fit *f) {
    return cp_als_sweep(f->state, f);
}

static tenfold_status refresh(fit *f) {
    return cp_system_refresh_all(f->state);
}

/* The sweep will not read factor 0 or the weights. */
static tenfold_status extrapolate(fit *f, double momentum) {
    for (int n = 1; n < f->model.layout.order; n++)
        matrix_axpby(-momentum, f->earlier.factors[n].local, 1 + momentum, f->model.factors[n].local);
    return TENFOLD_OK;
}

static tenfold_status prepare(const run *r, const model *m) {
    (void)r;
    return model_unit_columns(m);
}

/* The copies are the Mₙ, and with momentum the earlier model. */
static method_cost cost_of(const job_share *share, const plan *job, const model_size *size) {
    return cp_sweep_cost(share, size, job->method->extrapolate ? 2 : 1);
}

const method cp_als = {"als", .cost = cost_of, prepare, .begin = begin, sweep, .refresh = refresh};
const method cp_extrapolated_als = {"als", .cost = cost_of,    prepare,    .begin = begin,
                                    sweep, .refresh = refresh, extrapolate};
