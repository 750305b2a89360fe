#include "solve/driver/fit.h"
#include "data/parts/ensemble.h"
#include "model/distance.h"

#include <math.h>

const char *stop_reason_name(stop_reason reason) {
    static const char *const names[] = {[STOP_TARGET_ERROR] = "target_error",
                                        [STOP_TOL] = "tol",
                                        [STOP_STEP_TOL] = "step_tol",
                                        [STOP_MAX_ITERS] = "max_iters",
                                        [STOP_MAX_WORK] = "max_work",
                                        [STOP_DIRECT] = "direct",
                                        [STOP_SIGNAL] = "signal",
                                        [STOP_TIME_LIMIT] = "time_limit"};
    return names[reason];
}

fit fit_of(run *r, const model *m) {
    return (fit){r,
                 r->problem.data,
                 .model = *m,
                 .error = NAN,
                 .change = NAN,
                 .earlier_objective = NAN,
                 .deviance = NAN,
                 .objective = NAN};
}

double fit_pull(const fit *f) {
    double squares = (f->error * f->error + f->prior.least_error) * f->data->norm * f->data->norm;
    return f->prior.precision > 0 && !isnan(squares) ? f->prior.precision * squares / (1 + f->departure) : 0;
}

double fit_data_weight(const fit *f) {
    return (1 + f->departure) * (1 + fit_pull(f));
}

double fit_known_share(const fit *f) {
    double held = fit_pull(f) + f->prior.ridge;
    return (data_observed_share(f->data) + held) / (1 + held);
}

void fit_blend_data(const fit *f) {
    if (f->data->blend.model) f->data->blend.share = fit_pull(f) / (1 + fit_pull(f));
}

double fit_objective(const fit *f) {
    double penalties = f->penalty + f->prior_penalty;
    if (f->run->problem.misfit) return f->objective;
    return penalties == 0 ? f->error : sqrt(f->error * f->error + penalties);
}

static bool has_prior(const fit *f) {
    return f->prior.ridge > 0 || f->prior.precision > 0;
}

tenfold_status fit_measure_prior(fit *f) {
    if (!has_prior(f)) return TENFOLD_OK;
    const prior *held = &f->run->problem.prior;
    double squares = 0;
    double term_squares = 0;
    double inner = 0;
    TRY(model_squares(&f->model, &squares, &term_squares));
    if (held->centre) TRY(model_inner_with_cp(&f->model, held->centre, &inner));
    f->departure = f->prior.precision * fmax(0, squares - 2 * inner + held->centre_squares);
    f->prior_penalty = (f->error * f->error + f->prior.least_error) * f->departure +
                       f->prior.ridge * term_squares / (f->data->norm * f->data->norm);
    fit_blend_data(f);
    return TENFOLD_OK;
}

tenfold_status fit_measure(fit *f) {
    double squares = 0;
    TRY(data_residual(f->data, &f->model, fit_fills_gaps(f), &squares));
    if (fit_fills_gaps(f)) data_invalidate_all(f->data);
    f->error = sqrt(squares) / f->data->norm;
    f->uncertainty = 0;
    return fit_measure_prior(f);
}

tenfold_status run_measure(const run *r, const model *m, double *error) {
    const misfit *of = r->problem.misfit;
    misfit_totals found = {0};
    TRY(of && loss_has_link(of->loss) ? misfit_assess(NULL, of, m, 0, NULL, &found)
                                      : data_residual(r->problem.data, m, false, &found.squares));
    *error = sqrt(found.squares) / r->problem.data->norm;
    return TENFOLD_OK;
}

tenfold_status fit_confirm(fit *f) {
    const double shown_accuracy = 1e-7; /* of the squared error */
    if (f->uncertainty <= shown_accuracy * f->error * f->error) return TENFOLD_OK;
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

/* A fit has learnt its own sample of zeros, and so would flatter itself. */
static tenfold_status confirm_deviance(fit *f) {
    const misfit *of = f->run->problem.misfit;
    misfit_totals found;
    if (!of->zeros && !isnan(f->deviance)) return TENFOLD_OK;
    TRY(misfit_assess(NULL, of, &f->model, 0, NULL, &found));
    f->deviance = found.deviance;
    f->deviance_spread = found.spread;
    return TENFOLD_OK;
}

tenfold_status run_confirm_leader(run *r) {
    fit *leader = run_leader(r);
    if (!leader) return TENFOLD_OK;
    TRY(fit_confirm(leader));
    if (r->problem.misfit) return confirm_deviance(leader);
    return leader == r->provisional && leader->error > 1 ? shrink_to_best_scale(leader) : TENFOLD_OK;
}

/* The estimate's uncertainty, in roundings of its largest term. Those of single precision average out in the
 * double-precision sums that follow them. */
static const double SINGLE_ROUNDINGS = 0.25;
static const double DOUBLE_ROUNDINGS = 8;
/* An estimate serves while that is below this share of the squared error, and below this share of --tol's. */
static const double MOST_UNCERTAINTY = 2e-4;
static const double MOST_OF_TOL = 0.1;
/* A change of so many uncertainties is real in any case. */
static const double CLEAR_CHANGE = 4;

tenfold_status fit_estimate(fit *f, overlap sums) {
    const dataset *data = f->data;
    if (has_prior(f)) return fit_measure(f);
    double unit = data->norm * data->norm;
    double squares = 1 + (sums.squares - 2 * sums.inner) / unit;
    double spread = dtype_is_single(data->type) ? SINGLE_ROUNDINGS : DOUBLE_ROUNDINGS;
    double uncertainty = spread * dtype_epsilon(data->type) * (1 + sums.term_squares / unit);
    double tol = f->run->rules.tol;
    bool too_coarse = !(uncertainty < MOST_UNCERTAINTY * squares);
    bool hides_the_change = tol > 0 && uncertainty > MOST_OF_TOL * tol * squares &&
                            fabs(squares - f->error * f->error) < CLEAR_CHANGE * uncertainty;
    if (f->measures_exactly == 0 && (too_coarse || hides_the_change)) {
        f->measures_exactly = true;
        f->earlier_objective = NAN;
    }
    if (f->measures_exactly != 0 || fit_fills_gaps(f)) return fit_measure(f);
    f->error = sqrt(squares);
    f->uncertainty = uncertainty;
    return TENFOLD_OK;
}

fit *run_leader(const run *r) {
    fit *current = r->current && r->current->history.count > 0 ? r->current : NULL;
    if (r->best && current) return fit_objective(current) < fit_objective(r->best) ? current : r->best;
    return r->best ? r->best : current ? current : r->provisional;
}

model_extras run_extras(const run *r) {
    const misfit *of = r->problem.misfit;
    model_extras extras = {.scaling = r->problem.data->source->scaling};
    if (r->problem.data->ensemble) extras.part_scalings = r->problem.data->ensemble->scalings;
    if (of) extras.loss = (loss){of->loss.id, ldexp(of->loss.parameter, of->data->exponent), 0};
    return extras;
}

tenfold_status run_final_model(pool *owner, const run *r, model *result) {
    const fit *leader = run_leader(r);
    if (!leader) {
        TRY(model_create(owner, &r->plan->size, r->problem.data->type, &r->problem.data->layout, result));
        model_scale(result, 0);
        return model_normalise(result, (form_limits){0});
    }
    TRY(model_clone(owner, &leader->model, result));
    TRY(model_normalise(result, r->limits));
    model_shift(result, r->problem.data->exponent);
    bool finite = false;
    TRY(model_is_finite(result, &finite));
    return finite ? TENFOLD_OK : FAILED("the model's weights or cores exceed double precision; scale the tensor down");
}
