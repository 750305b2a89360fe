#include "solve/loss/loss.h"

#include "base/json.h"
#include "solve/cost/steps.h"
#include "solve/driver/route.h"
#include "solve/loss/scale.h"
#include "solve/loss/search.h"
#include "solve/loss/start.h"
#include "solve/loss/sweep.h"
#include "solve/loss/threshold.h"
#include "solve/missing/shrink.h"

static const method_row methods[] = {{"auto", &extrapolated_loss_als}, {"als", &loss_als}, {0}};

static bool starts_from_least_squares(const plan *job) {
    return job->init == INIT_AUTO ? loss_is_of_residuals(job->loss) : job->init != INIT_RANDOM && !job->has_start;
}

/* Least squares chooses the prior of a loss of the residuals, and gives a start unless there is another. */
static tenfold_status consult_least_squares(run *r, bool fits, const model *start) {
    static const stop_rules rough_fit = {100, .tol = 1e-4};
    run *plain = NULL;
    TRY(run_create(r->section.owner, (problem){r->problem.data, .constraints = r->problem.constraints}, r->plan->plain,
                   rough_fit, &plain));
    plain->section = section_within(&r->section, "plain", NULL);
    plain->monitor = r->monitor;
    plain->shared = r->shared;
    TRY(fits ? solve_under_prior(plain) : choose_prior(plain));
    data_release_cache(r->problem.data);
    if (loss_is_of_residuals(r->plan->loss)) r->problem.prior = plain->problem.prior;
    if (fits) model_copy(start, &plain->best->model);
    return json_copy_warnings(r->summary, plain->summary);
}

/* The log-odds of separable data have no finite best. This ridge is what a normal prior on each of a term's numbers
 * comes to, if the term's log-odds are of the usual size. */
static double ridge_on_log_odds(const misfit *of) {
    double rows = 0;
    for (int n = 0; n < of->data->layout.order; n++) rows += (double)of->data->layout.shape[n];
    return rows / loss_scale_unit(loss_scale_of(of));
}

static void choose_own_prior(run *r) {
    const plan *job = r->plan;
    prior *held = &r->problem.prior;
    *held = (prior){.ridge = job->ridge, .evens_out = job->shrinks && loss_kind_of(job->loss)->is_positive};
    if (job->shrinks && loss_has_link(job->loss)) held->ridge = ridge_on_log_odds(r->problem.misfit);
}

static tenfold_status make_start(run *r, const section *on, route *way, starting_point *start) {
    (void)on;
    if (way->number > 0) return loss_start_random(r, run_key(r, "start", way->number), &start->model);
    model_copy(&start->model, way->first);
    return TENFOLD_OK;
}

/* A search can leave a minimum in which a term fitted spikes, and in which the noise seemed larger. */
static tenfold_status improve_first_start(run *r, const model *first) {
    section again = section_within(&r->section, "again", NULL);
    bool searches = r->plan->is_auto && r->plan->init == INIT_AUTO && !r->given && r->plan->first_start == 0;
    if (searches) TRY(loss_search(r, &r->section, first));
    return searches && loss_lacks_parameter(r->plan->loss) ? choose_threshold(r, &again, first) : TENFOLD_OK;
}

static form_limits limits_of(const plan *job) {
    bool has_cores = kind_of(&job->size)->has_cores;
    form_limits limits = {.keep_order = job->has_fixed_modes,
                          .keep_bases = has_cores && job->is_constrained,
                          .fixes_tucker_phases = kind_of(&job->size)->has_one_term};
    for (int n = 0; n < job->order; n++)
        limits.keep_phases |= (unsigned)mode_keeps_sign(&job->constraints.modes[n]) << n;
    return limits;
}

static tenfold_status report_prior(const run *r) {
    const prior *held = &r->problem.prior;
    if (held->ridge > 0) TRY(json_put(r->summary, "ridge", json_of_real(held->ridge)));
    if (!prior_is_present(held) && !held->evens_out) return TENFOLD_OK;
    return json_put(r->summary, "shrunk_toward", json_string(prior_target(held)));
}

tenfold_status loss_settle_problem(run *r, model **start) {
    const plan *job = r->plan;
    bool fits_plainly = !r->given && job->first_start == 0 && starts_from_least_squares(job);
    TRY(POOL_NEW(r->section.owner, 1, start));
    model *first = *start;
    TRY(model_create(r->section.owner, &job->size, r->problem.data->type, &r->problem.data->layout, first));
    r->limits = limits_of(job);
    choose_own_prior(r);
    if (fits_plainly || loss_is_of_residuals(job->loss)) TRY(consult_least_squares(r, fits_plainly, first));
    if (r->given) model_copy(first, &r->given->model);
    TRY(r->given || fits_plainly ? loss_prepare(r, first) : loss_start_random(r, run_key(r, "start", 0), first));
    return loss_lacks_parameter(job->loss) ? choose_threshold(r, &r->section, first) : TENFOLD_OK;
}

static tenfold_status solve(run *r) {
    const plan *job = r->plan;
    model *first = NULL;
    TRY(loss_settle_problem(r, &first));
    TRY(improve_first_start(r, first));
    TRY(solve_by_route(r, &(route){.size = job->size, .polish = job->method, .make_start = make_start, .first = first},
                       1));
    return report_prior(r);
}

/* Weights that are streamed take a slab of double precision. Others are checked when they are read. */
static cost cost_of(const job_share *share, const plan *job) {
    enum { SEARCHING_MODELS = 3 };
    double fits = (double)plan_starts(job, 1);
    method_cost own = job->method->cost(share, job, &job->size);
    double bytes = (fits + SEARCHING_MODELS) * model_bytes(share, &job->size) + method_bytes(job, own, fits + 1);
    if (starts_from_least_squares(job)) bytes += job->plain->solver->cost(share, job->plain).workspace_bytes;
    if (job->is_weighted && share->slab) bytes += (double)box_size(share->slab) * sizeof(double);
    if (job->is_weighted && share->listed) bytes += share->listed->entries * sizeof(double);
    own.iteration.workspace_bytes = bytes;
    return own.iteration;
}

static double passes(const job_share *share, const plan *job, int64_t iterations) {
    double start = starts_from_least_squares(job) ? job->plain->solver->passes(share, job->plain, 2) : 1;
    return start + 1 + (double)plan_starts(job, 1) * (1 + (double)iterations * cost_of(share, job).passes);
}

static const solver loss_solver = {methods, .solve = solve,          cost_of,
                                   passes,  .usual_iterations = 100, .state_version = 1};

static tenfold_status check_loss(const plan *job) {
    const loss_kind *kind = loss_kind_of(job->loss);
    bool scales = job->centred_modes || job->scaled_mode != NO_MODE;
    if (scales && !loss_is_of_residuals(job->loss))
        return INVALID("--loss %s is of the entries as they are, so it does not go with --center, --scale or "
                       "--standardize",
                       kind->name);
    for (int n = 0; kind->is_positive && n < job->order; n++)
        if (job->constraints.modes[n].orthogonal)
            return INVALID("--loss %s has non-negative factors, which cannot be orthogonal too", kind->name);
    return TENFOLD_OK;
}

static tenfold_status check_plan(const plan *job, const char *option) {
    if (dtype_is_complex(job->type))
        return INVALID("%s needs real data, and the tensor is %s", option, dtype_name(job->type));
    if (job->by_accuracy) return INVALID("%s needs --ranks, since --error promises the plain error", option);
    if (has_large_core(&job->size, job->order))
        return INVALID("%s needs a core that each process holds whole, and %s is too large", option,
                       shape_text(job->order, job->size.ranks).text);
    if (!job->method)
        return INVALID("--method %s cannot honour %s; auto%s can", job->method_name, option,
                       kind_of(&job->size)->has_one_term ? "" : " and als");
    return check_loss(job);
}

tenfold_status loss_take_over_plan(pool *owner, plan *job) {
    bool is_positive = loss_kind_of(job->loss)->is_positive;
    plan *plain = NULL;
    for (int n = 0; n < job->order; n++) job->constraints.modes[n].nonneg |= is_positive;
    TRY(POOL_NEW(owner, 1, &plain));
    *plain = *job;
    plain->loss = (loss){LOSS_SQUARES, 0, 0};
    plain->is_weighted = false;
    plain->starts = 0;
    plain->is_constrained |= is_positive;
    job->plain = plain;
    job->solver = &loss_solver;
    job->method = plan_method_for(job, 0);
    return job->method ? plan_choose_method(plain) : TENFOLD_OK;
}

tenfold_status loss_complete_plan(pool *owner, plan *job) {
    char *option = "--weights";
    TRY(status_about("--loss", loss_parse(option_text(job->options, "loss"), &job->loss)));
    job->is_weighted = option_given(job->options, "weights");
    if (job->loss.id == LOSS_SQUARES && !job->is_weighted) return TENFOLD_OK;
    if (job->loss.id != LOSS_SQUARES) TRY(pool_format(owner, &option, "--loss %s", loss_kind_of(job->loss)->name));
    if (job->loss.id != LOSS_SQUARES && kind_of(&job->size)->has_cores) return INVALID("%s is for CP models", option);
    TRY(loss_take_over_plan(owner, job));
    return check_plan(job, option);
}
