#include "solve/driver/iterate.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "dist/alike.h"
#include "dist/collectives.h"
#include "solve/driver/momentum.h"

/* In roundings of the data: an error that is as low as it can be, and one that only rounding keeps from falling. */
enum { LEAST_ROUNDINGS = 4, STALLED_ROUNDINGS = 1000 };

static bool has_converged(const fit *f) {
    double objective = fit_objective(f);
    double fall = f->earlier_objective - objective;
    double epsilon = dtype_epsilon(f->data->type);
    bool at_rounding_level =
        objective <= LEAST_ROUNDINGS * epsilon || (objective < STALLED_ROUNDINGS * epsilon && fall <= 0);
    return at_rounding_level || fabs(fall) < f->run->rules.tol * objective;
}

static stop_reason rule_that_holds(const fit *f) {
    const stop_rules *rules = &f->run->rules;
    if (f->history.count > 0) {
        if (rules->target_error > 0 && f->error <= rules->target_error) return STOP_TARGET_ERROR;
        if (f->is_finished != 0 || run_is_overdue(f->run) || (rules->tol > 0 && has_converged(f))) return STOP_TOL;
        if (f->change < rules->step_tol) return STOP_STEP_TOL;
    }
    bool can_compare = f->history.count > 1;
    if (can_compare && rules->max_work > 0 && f->run->team->work.done >= rules->max_work) return STOP_MAX_WORK;
    return f->history.count >= rules->max_iterations ? STOP_MAX_ITERS : STOP_NOT_YET;
}

static tenfold_status measure_change(fit *f) {
    double sums[2] = {0};
    for (int n = 0; n < f->model.layout.order; n++) {
        SCOPED_POOL(scratch);
        matrix now = factor_share(&f->model.factors[n]);
        matrix difference;
        TRY(matrix_clone(&scratch, factor_share(&f->before.factors[n]), &difference));
        matrix_axpby(1, now, -1, difference);
        sums[0] += matrix_squares(difference);
        sums[1] += matrix_squares(now);
    }
    TRY(team_total(f->run->team, 2, sums));
    f->change = sums[0] == 0 ? 0 : sqrt(sums[0] / sums[1]);
    return TENFOLD_OK;
}

/* The stop rules lead to collectives, so all processes must go by the same numbers. */
static tenfold_status share_verdict(fit *f) {
    TRY(team_unify(f->run->team, sizeof f->record, f->record));
    if (isfinite(fit_objective(f))) return TENFOLD_OK;
    const char *advice = f->method->divergence ? f->method->divergence : "try another start or a smaller model";
    return FAILED("%s diverged in iteration %" PRId64 "; %s", f->method->name, f->history.count + 1, advice);
}

static tenfold_status take_step(fit *f) {
    const stop_rules *rules = &f->run->rules;
    model_copy(&f->before, &f->model);
    const fit unchanged = *f;
    f->earlier_objective = f->history.count ? fit_objective(f) : NAN;
    f->change = NAN;
    fit_blend_data(f);
    tenfold_status status = momentum_applies(f) ? momentum_step(f) : AS_ROUTINE(f->plain_step, f->method->step(f));
    if (status == RUN_STOPPED) {
        *f = unchanged;
        model_copy(&f->model, &f->before);
    }
    TRY(status);
    if (rules->step_tol > 0 && isnan(f->change)) TRY(measure_change(f));
    TRY(share_verdict(f));
    bool near_target = fabs(f->error * f->error - rules->target_error * rules->target_error) < f->uncertainty;
    if (near_target) TRY(WITHOUT_POLLS(f->run->team, f->run->problem.misfit ? fit_confirm(f) : fit_measure(f)));
    TRY(series_append(f->run->section.owner, &f->history, f->error));
    if (f->run->problem.misfit) TRY(series_append(f->run->section.owner, &f->deviances, f->deviance));
    return f->method->review ? f->method->review(f) : TENFOLD_OK;
}

bool fit_is_saved(const section *on) {
    return section_holds(on, "history");
}

static tenfold_status create_fit(run *r, starting_point start, fit **result) {
    TRY(POOL_NEW(r->section.owner, 1, result));
    fit *f = *result;
    *f = fit_of(r, &start.model);
    f->start = start;
    f->prior = prior_strength_for(&r->problem, &f->model.size);
    f->history = start.history;
    f->history.capacity = f->resumed_from = start.history.count;
    if (!r->problem.prior.centre || r->problem.misfit) return TENFOLD_OK;
    TRY(POOL_NEW(r->section.owner, 1, &f->data));
    *f->data = *r->problem.data;
    f->data->blend.model = r->problem.prior.centre;
    return TENFOLD_OK;
}

static tenfold_status settle_gaps(fit *f) {
    if (f->data->missing && f->method->leaves_gaps_out) TRY(f->method->leaves_gaps_out(f, &f->leaves_gaps_out));
    return f->leaves_gaps_out ? data_fill(f->data, (filling){0}) : TENFOLD_OK;
}

/* `record` is the fit's after its latest whole step, and begins with the error. */
static tenfold_status begin_fit(fit *f, const section *on, const section *method_section, double *record) {
    f->is_restored = fit_is_saved(on);
    bool uses_guess = f->start.has_filled_gaps && !f->is_restored;
    memcpy(record, f->record, sizeof f->record);
    TRY(keep_numbers(on, "record", COUNT_OF(f->record), record));
    TRY(keep_series(on, "history", &f->history));
    if (f->run->problem.misfit) TRY(keep_series(on, "deviances", &f->deviances));
    TRY(keep_model(on, "model", &f->model));
    f->resumed_from = f->history.count;
    TRY(settle_gaps(f));
    TRY(f->method->begin ? f->method->begin(f, method_section) : f->method->refresh(f));
    bool needs_filling = method_alternates(f->method) && fit_fills_gaps(f) && !uses_guess;
    bool needs_pull = f->leaves_gaps_out && f->data->blend.model;
    if (needs_filling || needs_pull || (f->history.count > 0 && isnan(*record))) TRY(fit_measure(f));
    if (!isnan(*record)) memcpy(f->record, record, sizeof f->record);
    if (!momentum_applies(f)) return TENFOLD_OK;
    TRY(model_clone(method_section->owner, &f->model, &f->earlier));
    return keep_model(method_section, "earlier", &f->earlier);
}

static tenfold_status conclude(fit *f) {
    TRY(fit_confirm(f));
    if (f->history.count) f->history.values[f->history.count - 1] = f->error;
    if (!f->run->best || fit_objective(f) < fit_objective(f->run->best)) f->run->best = f;
    f->run->current = NULL;
    return TENFOLD_OK;
}

tenfold_status iterate(run *r, const section *on, const method *how, starting_point start, const fit **result) {
    SCOPED_POOL(scratch);
    section method_section = section_within(on, how->name, &scratch);
    fit *f = NULL;
    double *record = NULL;
    TRY(team_test_rounding(r->team));
    TRY(create_fit(r, start, &f));
    f->method = how;
    TRY(POOL_NEW(on->owner, COUNT_OF(f->record), &record));
    TRY(begin_fit(f, on, &method_section, record));
    TRY(model_clone(&scratch, &f->model, &f->before));
    TRY(routine_create(&scratch, r->team, &f->plain_step));
    TRY(routine_create(&scratch, r->team, &f->step_with_momentum));
    r->current = f;
    while ((f->stop = rule_that_holds(f)) == STOP_NOT_YET) {
        TRY(take_step(f));
        memcpy(record, f->record, sizeof f->record);
        TRY(r->monitor ? run_pause(r, how->name) : team_agree(r->team, TENFOLD_OK)); /* as the next routine needs */
    }
    if (result) *result = f;
    return conclude(f);
}

tenfold_status fit_directly(run *r, starting_point start, double error) {
    fit *f = NULL;
    TRY(create_fit(r, start, &f));
    f->error = error;
    f->stop = STOP_DIRECT;
    return conclude(f);
}

tenfold_status run_set_provisional(run *r, const model *m) {
    if (!r->provisional) TRY(POOL_NEW(r->section.owner, 1, &r->provisional));
    *r->provisional = fit_of(r, m);
    return TENFOLD_OK;
}

tenfold_status prepare_normal_form(const run *r, const model *m) {
    (void)r;
    return model_normalise(m, (form_limits){0});
}
