#include "solve/driver/momentum.h"

#include <math.h>

#include "dist/alike.h"

bool momentum_applies(const fit *f) {
    return f->method->extrapolate || (method_alternates(f->method) && fit_fills_gaps(f));
}

static tenfold_status refill_and_refresh(fit *f) {
    if (fit_fills_gaps(f)) TRY(fit_measure(f));
    return f->method->refresh(f);
}

static tenfold_status look_ahead(fit *f, double momentum) {
    if (!f->method->extrapolate) {
        data_invalidate_all(f->data);
        return data_fill(f->data, (filling){&f->earlier, .momentum = momentum});
    }
    TRY(f->method->extrapolate(f, momentum));
    return refill_and_refresh(f);
}

static bool is_measured(const fit *f) {
    return !isnan(f->error) && f->uncertainty == 0;
}

static tenfold_status sweep_ahead(fit *f, double momentum) {
    TRY(look_ahead(f, momentum));
    return f->method->step(f);
}

/* Undoes a sweep that raised the objective. Rounding can make even a plain sweep do so, but that is believed only if
 * both errors were measured from the residual. */
static tenfold_status judge_sweep(fit *f, fit *was, bool is_plain, double *fall) {
    if (is_measured(f) && !is_measured(was)) {
        was->model = f->before;
        was->uncertainty = 0;
        TRY(run_measure(f->run, &was->model, &was->error));
        TRY(fit_measure_prior(was));
    }
    *fall = fit_objective(was) - fit_objective(f);
    TRY(team_unify(f->run->team, sizeof *fall, fall));
    if (is_plain ? !(is_measured(f) && *fall < 0) : *fall >= 0) return TENFOLD_OK;
    model_copy(&f->model, &f->before);
    f->error = was->error;
    f->penalty = was->penalty;
    f->departure = was->departure;
    f->prior_penalty = was->prior_penalty;
    f->uncertainty = was->uncertainty;
    fit_blend_data(f);
    return refill_and_refresh(f);
}

/* The first two sweeps have no momentum, since a good start needs no more. A sweep with momentum that gains too
 * little is followed by a plain one before the fit may end, since momentum also stalls where it overshoots.
 *
 * With the share p observed, a sweep over filled gaps goes about p of the way to the answer. For scattered gaps that
 * holds in every direction, so a momentum of 1/p − 1 after a plain sweep goes all the rest. That over-relaxation is
 * tried until it fails once. */
tenfold_status momentum_step(fit *f) {
    fit was = *f;
    double fall = 0;
    double nesterov = (f->streak - 1) / (f->streak + 2);
    double overrelaxation = fit_fills_gaps(f) ? 1 / fit_known_share(f) - 1 : 0;
    bool overrelaxes = overrelaxation > 1 && f->overrelaxation_failed == 0 && f->streak >= 2;
    if (f->streak >= 2) {
        TRY(AS_ROUTINE(f->step_with_momentum, sweep_ahead(f, overrelaxes ? overrelaxation : nesterov)));
        TRY(judge_sweep(f, &was, false, &fall));
    }
    bool has_gained = fall > f->run->rules.tol * fit_objective(&was);
    if (!has_gained) {
        if (f->streak >= 2) TRY(team_agree(f->run->team, TENFOLD_OK));
        TRY(AS_ROUTINE(f->plain_step, f->method->step(f)));
        TRY(judge_sweep(f, &was, true, &fall));
    }
    f->streak = has_gained ? f->streak + 1 : fmin(f->streak + 1, 2);
    if (overrelaxes && has_gained) f->streak = 1;
    if (overrelaxes) f->overrelaxation_failed = !has_gained;
    model_copy(&f->earlier, &f->before);
    return TENFOLD_OK;
}
