#include "solve/driver/fit.h"

#include <math.h>

double fit_objective(const fit *f) {
    return f->penalty == 0 ? f->error : sqrt(f->error * f->error + f->penalty);
}

tenfold_status fit_measure(fit *f) {
    double squares = 0;
    TRY(data_residual(f->run->data, &f->model, data_is_filled(f->run->data), &squares));
    if (data_is_filled(f->run->data)) data_invalidate_all(f->run->data);
    f->error = sqrt(squares) / f->run->data->norm;
    f->uncertainty = 0;
    return TENFOLD_OK;
}

tenfold_status run_measure(const run *r, const model *m, double *error) {
    TRY(data_residual(r->data, m, false, error));
    *error = sqrt(*error) / r->data->norm;
    return TENFOLD_OK;
}

tenfold_status fit_confirm(fit *f) {
    if (f->uncertainty <= 1e-7 * f->error * f->error) return TENFOLD_OK;
    f->uncertainty = 0;
    return WITHOUT_POLLS(f->run->team, run_measure(f->run, &f->model, &f->error));
}

/* The squared error of s × model is a parabola through 1 at s = 0, so two measurements give its least. */
static tenfold_status shrink_to_best_scale(fit *f) {
    double halved = 0;
    model_scale(&f->model, 0.5);
    TRY(run_measure(f->run, &f->model, &halved));
    double curvature = 2 * (1 - 2 * halved * halved + f->error * f->error);
    double slope = f->error * f->error - 1 - curvature;
    model_scale(&f->model, 2 * fmax(0, -slope / (2 * curvature)));
    return run_measure(f->run, &f->model, &f->error);
}

tenfold_status run_confirm_leader(run *r) {
    fit *leader = run_leader(r);
    if (!leader) return TENFOLD_OK;
    TRY(fit_confirm(leader));
    return leader == r->draft && leader->error > 1 ? shrink_to_best_scale(leader) : TENFOLD_OK;
}

tenfold_status fit_estimate(fit *f, overlap sums) {
    const dataset *data = f->run->data;
    double unit = data->norm * data->norm;
    double squares = 1 + (sums.squares - 2 * sums.inner) / unit;
    /* The rounding errors of single precision average out in the double-precision sums that follow them. */
    double spread = dtype_is_single(data->type) ? 0.25 : 8;
    double uncertainty = spread * dtype_epsilon(data->type) * (1 + sums.term_squares / unit);
    double tol = f->run->rules.tol;
    bool too_coarse = !(uncertainty < 2e-4 * squares);
    bool hides_the_change =
        tol > 0 && uncertainty > 0.1 * tol * squares && fabs(squares - f->error * f->error) < 4 * uncertainty;
    if (f->measures_exactly == 0 && (too_coarse || hides_the_change)) {
        f->measures_exactly = true;
        f->earlier_objective = NAN;
    }
    if (f->measures_exactly != 0 || data_is_filled(data)) return fit_measure(f);
    f->error = sqrt(squares);
    f->uncertainty = uncertainty;
    return TENFOLD_OK;
}

fit *run_leader(const run *r) {
    fit *current = r->current && r->current->history.count > 0 ? r->current : NULL;
    if (r->best && current) return fit_objective(current) < fit_objective(r->best) ? current : r->best;
    return r->best ? r->best : current ? current : r->draft;
}

tenfold_status run_final_model(pool *owner, const run *r, model *result) {
    const fit *leader = run_leader(r);
    if (!leader) {
        TRY(model_create(owner, &r->plan->size, r->data->type, &r->data->layout, result));
        model_scale(result, 0);
        return model_normalise(result, (form_limits){0});
    }
    TRY(model_clone(owner, &leader->model, result));
    TRY(model_normalise(result, r->limits));
    model_shift(result, r->data->exponent);
    bool finite = false;
    TRY(model_is_finite(result, &finite));
    return finite ? TENFOLD_OK : FAILED("the model's weights or cores exceed double precision; scale the tensor down");
}
