#include "solve/cp/constrained.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "solve/cp/constrained_sweep.h"
#include "solve/cp/feasible.h"
#include "solve/cp/observed.h"

bool cp_has_constraints(const tenfold_options *options) {
    return option_given(options, "constraint") || option_given(options, "fix");
}

tenfold_status cp_constrained_check(const request *job, const model_size *size) {
    const char *name = option_text(job->options, "method");
    constraints limits;
    TRY(constraints_parse(job, ALL_CONSTRAINTS, &limits));
    if (cp_has_constraints(job->options) && !text_has_word("auto als", name))
        return INVALID("--method %s cannot honour --%s; als and auto can", name,
                       option_given(job->options, "constraint") ? "constraint" : "fix");
    for (int n = 0; n < job->order; n++)
        if (limits.modes[n].orthogonal && size->terms > job->shape[n])
            return INVALID("--constraint orthogonal: mode %d has a length of %" PRId64
                           ", too short for a rank of %" PRId64,
                           n, job->shape[n], size->terms);
    return TENFOLD_OK;
}

static tenfold_status begin(fit *f, const shelf *on) {
    dataset *data = &f->run->data;
    TRY(observed_grams_pay(data, f->model.size.terms, &data->keeps_zeros));
    if (data->keeps_zeros) dataset_clear_missing(data);
    TRY(sweeper_create(on->owner, f, f->settings, (sweeper **)&f->state));
    f->penalty = sweeper_penalty(f->state);
    return TENFOLD_OK;
}

static tenfold_status step(fit *f) {
    return sweeper_sweep(f->state, f);
}

static tenfold_status refresh(fit *f) {
    return sweeper_refresh(f->state);
}

static tenfold_status extrapolate(fit *f, double momentum) {
    const constraints *limits = f->settings;
    const model *m = &f->model;
    for (int n = 0; n < m->layout.order; n++)
        if (!limits->modes[n].fixed)
            matrix_axpby(-momentum, f->earlier.factors[n].local, 1 + momentum, m->factors[n].local);
    for (int64_t r = 0; r < m->size.terms; r++)
        m->weights[r] = fmax(0, m->weights[r] + momentum * (m->weights[r] - f->earlier.weights[r]));
    TRY(model_unit_columns(m));
    return cp_make_feasible(limits, m);
}

const method cp_constrained_als = {"als", begin, step, .refresh = refresh};
const method cp_extrapolated_constrained_als = {"als", begin, step, refresh, .extrapolate = extrapolate};
