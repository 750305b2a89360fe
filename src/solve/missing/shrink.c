/* A fit with gaps is always pulled a little toward the slices' means, which costs next to nothing and bounds it. Where
 * the data leave the gaps open, it is pulled harder, and toward a regularised model that predicts them better. */
#include "solve/missing/shrink.h"

#include <math.h>

#include "base/json.h"
#include "model/distance.h"
#include "solve/driver/iterate.h"
#include "solve/driver/solver.h"
#include "solve/missing/determinacy.h"
#include "solve/missing/regularised.h"

static tenfold_status centre_prior_on(const model *centre, double error, prior *held) {
    held->centre = centre;
    held->centre_error = error;
    return model_squares(centre, &held->centre_squares, &(double){0});
}

static tenfold_status inform_prior(run *r) {
    section on = section_within(&r->section, "prior", NULL);
    const model *centre = NULL;
    double error = 0;
    TRY(regularised_model(r, &on, 0, &centre, &error));
    r->problem.prior.is_informed = centre->size.terms > centre->layout.order;
    return centre_prior_on(centre, error, &r->problem.prior);
}

tenfold_status choose_prior(run *r) {
    const double least_error = 1e-5; /* so that ‖M − C‖², a difference of norms, keeps six digits beside the spread */
    const dataset *data = r->problem.data;
    prior *held = &r->problem.prior;
    section on = section_within(&r->section, "prior", NULL);
    const model *means = NULL;
    double error = 0;
    *held = (prior){.ridge = r->plan->ridge};
    if (!r->plan->shrinks || !data->missing) return TENFOLD_OK;
    TRY(slice_means_model(r, &on, &means, &error));
    TRY(centre_prior_on(means, error, held));
    held->spread = pow(fmax(error, least_error) * data->norm, 2);
    return entries_are_few(data, problem_load(&r->problem, &r->plan->size)) ? inform_prior(r) : TENFOLD_OK;
}

/* The first fit stands in meanwhile. `summary` is the run's from before that fit. */
static tenfold_status solve_again(run *r, const json_t *summary) {
    prior *held = &r->problem.prior;
    section first = r->section;
    TRY(run_set_provisional(r, &r->best->model));
    r->best = NULL;
    r->guess = NULL;
    TRY(json_own(r->section.owner, json_deep_copy(summary), &r->summary));
    held->is_firm = held->is_informed;
    if (!held->is_informed) TRY(inform_prior(r));
    r->section = section_within(&first, held->is_firm ? "firm" : "informed", NULL);
    tenfold_status status = r->plan->solver->solve(r);
    r->section = first;
    return status;
}

static tenfold_status report_shrinking(const run *r) {
    const prior *held = &r->problem.prior;
    double ridge = held->centre ? fit_pull(r->best) / data_observed_share(r->problem.data) : held->ridge;
    TRY(json_put(r->summary, "ridge", json_of_real(ridge)));
    return json_put(r->summary, "shrunk_toward", json_string(prior_target(held)));
}

tenfold_status solve_under_prior(run *r) {
    const prior *held = &r->problem.prior;
    json_t *before = NULL;
    if (r->problem.misfit) return r->plan->solver->solve(r); /* which chooses its own */
    TRY(json_own(r->section.owner, json_deep_copy(r->summary), &before));
    TRY(choose_prior(r));
    TRY(r->plan->solver->solve(r));
    bool may_improve = held->centre && !held->is_informed && regularised_rank(r->plan) > 0;
    if (may_improve && fit_leaves_gaps_open(r->best)) TRY(solve_again(r, before));
    if (held->is_informed && r->plan->is_constrained && fit_strays_from_centre(r->best)) TRY(solve_again(r, before));
    return prior_is_present(held) ? report_shrinking(r) : TENFOLD_OK;
}
