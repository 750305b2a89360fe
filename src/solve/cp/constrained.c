#include "solve/cp/constrained.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "dist/collectives.h"
#include "solve/cp/constrained_sweep.h"
#include "solve/cp/feasible.h"
#include "solve/cp/warm_up.h"

static bool asks_for_constraints(const tenfold_options *options) {
    return option_given(options, "constraint") || option_given(options, "fix");
}

tenfold_status cp_constrained_check(const request *job, const model_size *size) {
    const char *name = option_text(job->options, "method");
    constraints limits;
    TRY(constraints_parse(job, ALL_CONSTRAINTS, &limits));
    if (asks_for_constraints(job->options) && !text_has_word("auto als", name))
        return INVALID("--method %s cannot honour --%s; als and auto can", name,
                       option_given(job->options, "constraint") ? "constraint" : "fix");
    for (int n = 0; n < job->order; n++)
        if (limits.modes[n].orthogonal && size->terms > job->shape[n])
            return INVALID("--constraint orthogonal: mode %d has a length of %" PRId64
                           ", too short for a rank of %" PRId64,
                           n, job->shape[n], size->terms);
    return TENFOLD_OK;
}

bool cp_is_constrained(const run *r) {
    return asks_for_constraints(r->options) || r->data.mask;
}

typedef struct settings {
    constraints limits;
    gap_rule gaps;
} settings;

typedef struct progress {
    sweeper sweeps;
    bool extrapolates;
    model earlier;
    double streak; /* of steps since an extrapolation last failed */
} progress;

static tenfold_status begin(fit *f, const shelf *on) {
    const settings *asked = f->settings;
    progress *p = NULL;
    TRY(POOL_NEW(on->owner, 1, &p));
    f->state = p;
    TRY(sweeper_create(on, f, &asked->limits, asked->gaps, &p->sweeps));
    if (f->history.count == 0) f->penalty = sweeper_penalty(&p->sweeps);
    p->extrapolates = option_is(f->run->options, "method", "auto");
    if (!p->extrapolates) return TENFOLD_OK;
    TRY(model_clone(on->owner, &f->model, &p->earlier));
    TRY(keep_model(on, "earlier", &p->earlier));
    return keep_numbers(on, "streak", 1, &p->streak);
}

/* Sweeps from a model that was changed from outside. */
static tenfold_status sweep_anew(progress *p, fit *f) {
    TRY(sweeper_refresh(&p->sweeps));
    if (dataset_is_filled(&f->run->data)) TRY(fit_measure(f));
    return sweeper_sweep(&p->sweeps, f);
}

/* Goes on along the last step, and leaves the model that it came from in p->earlier. */
static tenfold_status extrapolate(const progress *p, const model *m) {
    SCOPED_POOL(scratch);
    double momentum = p->streak / (p->streak + 3);
    model present;
    TRY(model_clone(&scratch, m, &present));
    for (int n = 0; n < m->layout.order; n++)
        if (!p->sweeps.limits.modes[n].fixed)
            matrix_axpby(-momentum, p->earlier.factors[n].local, 1 + momentum, m->factors[n].local);
    for (int64_t r = 0; r < m->size.terms; r++)
        m->weights[r] = fmax(0, m->weights[r] + momentum * (m->weights[r] - p->earlier.weights[r]));
    model_copy(&p->earlier, &present);
    TRY(model_unit_columns(m));
    return cp_make_feasible(&p->sweeps.limits, m);
}

/* An extrapolated sweep that gains nothing is followed by a plain one, so the objective never rises, and only a plain
 * sweep can show convergence. */
static tenfold_status step(fit *f) {
    progress *p = f->state;
    double before = fit_objective(f);
    if (p->streak > 0) {
        TRY(extrapolate(p, &f->model));
        TRY(sweep_anew(p, f));
        double fall = before - fit_objective(f);
        TRY(team_share(f->run->team, sizeof fall, &fall));
        p->streak = fall > f->run->rules.tol * before ? p->streak + 1 : 1;
        if (p->streak > 1) return TENFOLD_OK;
        model_copy(fall > 0 ? &p->earlier : &f->model, fall > 0 ? &f->model : &p->earlier);
        return sweep_anew(p, f);
    }
    if (p->extrapolates) model_copy(&p->earlier, &f->model);
    p->streak = p->extrapolates;
    return sweeper_sweep(&p->sweeps, f);
}

static const method constrained_als = {.name = "als", .begin = begin, .step = step};

static form_limits form_limits_of(const constraints *limits, int order) {
    form_limits form = {0};
    for (int n = 0; n < order; n++) {
        form.keep_order |= limits->modes[n].fixed;
        if (limits->modes[n].fixed || limits->modes[n].nonneg) form.keep_phases |= 1U << n;
    }
    return form;
}

tenfold_status cp_constrained_fit(run *r, const shelf *on, const model *m, bool is_users_start, const fit **result) {
    settings *asked = NULL;
    TRY(POOL_NEW(on->owner, 1, &asked));
    constraints *limits = &asked->limits;
    TRY(constraints_of_run(r, limits));
    r->limits = form_limits_of(limits, m->layout.order);
    if (!fit_is_saved(on)) {
        TRY(cp_condition_start(r, limits, m));
        if (!is_users_start) TRY(cp_warm_up(r, on, limits, m));
        TRY(cp_make_feasible(limits, m));
    }
    TRY(gap_rule_choose(&r->data, m, &asked->gaps));
    TRY(iterate(r, on, &constrained_als, asked, m, result));
    r->data.keeps_zeros = false;
    return TENFOLD_OK;
}
