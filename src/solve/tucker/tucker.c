/* Tucker: X ≈ G ×₀ U₀ … ×_{N−1} U_{N−1}, of a given size or to a given accuracy. */
#include "solve/tucker/tucker.h"

#include <math.h>

#include "base/json.h"
#include "base/text.h"
#include "solve/btd/methods.h"
#include "solve/constraints/parse.h"
#include "solve/subspace/sweep.h"
#include "solve/tucker/accuracy.h"
#include "solve/tucker/cost.h"
#include "solve/tucker/goal.h"
#include "solve/tucker/hooi.h"
#include "solve/tucker/hosvd.h"
#include "solve/tucker/nonneg.h"
#include "solve/tucker/start.h"

static const method_row methods[] = {
    {"auto", &subspace_hooi},
    {"auto", &btd_gauss_newton},
    {"auto", &tucker_nonneg_als},
    {"hosvd", &tucker_hosvd},
    {"sthosvd", &tucker_sthosvd},
    {"hooi", &exact_hooi},
    {0},
};

static tenfold_status check_direct(const plan *job) {
    const char *unused = job->given_rule;
    if (job->starts > 1) unused = "starts";
    if (job->has_start || job->init != INIT_AUTO) unused = "init";
    if (!unused) return TENFOLD_OK;
    return INVALID("%s does not iterate, so it has no use for --%s; hooi and auto do", job->method_name, unused);
}

static tenfold_status check_accuracy(const plan *job, model_size *size) {
    const double rounding_up = 1.01; /* of a number that is shown with two digits */
    static const int64_t ones[MAX_ORDER] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    double error = job->error;
    *size = TUCKER_SIZE(ones);
    if (error > 0 && error < accuracy_limit(job->type))
        return INVALID("--error %g is below what %s can hold, which is %.2g%s", error, dtype_name(job->type),
                       rounding_up * accuracy_limit(job->type),
                       dtype_is_single(job->type) ? "; --dtype can name a wider type" : "");
    if (job->has_start || job->init == INIT_RANDOM)
        return INVALID("--error finds the ranks, so it cannot start at random or from a model; give --ranks");
    if (job->starts > 1) return INVALID("--error makes a single start; --starts needs --ranks");
    if ((job->packs || job->scaled_mode != NO_MODE) && plan_iterates(job))
        return INVALID("iterating would not keep the error of %s, so there is no use for --%s",
                       job->packs ? "a packed model" : "each scaled slice",
                       job->given_rule ? job->given_rule : "method hooi");
    return TENFOLD_OK;
}

/* Beside a pressure, a wind could be all wrong within the error of the whole. */
static void scale_variables(plan *job) {
    bool has_variables = job->variable_mode != NO_MODE && job->shape[job->variable_mode] > 1;
    if (job->error == 0 || !has_variables || job->scaled_mode != NO_MODE || plan_iterates(job)) return;
    job->scaled_mode = job->variable_mode;
    job->implied_scaling = SCALING_OF_VARIABLES;
}

static tenfold_status check_constraints(plan *job) {
    if (job->by_accuracy) return INVALID("--constraint needs --ranks, since --error cuts an unconstrained model");
    if (core_is_large(job->order, job->size.ranks))
        return INVALID("--constraint needs a core that each process holds whole, and %s is too large",
                       shape_text(job->order, job->size.ranks).text);
    return constraints_parse(job);
}

static tenfold_status complete_plan(pool *owner, plan *job) {
    model_size *size = &job->size;
    bool by_accuracy = job->by_accuracy;
    if (job->packs && !by_accuracy) return INVALID("--pack needs --error or --max-error, to know what it may give up");
    if (job->max_error > 0 && !job->packs) return INVALID("--max-error needs --pack");
    if (by_accuracy == option_given(job->options, "ranks"))
        return INVALID(by_accuracy ? "tucker takes --ranks or --error, not both" : "tucker needs --ranks or --error");
    TRY(plan_choose_method(job));
    if (job->method->direct) TRY(check_direct(job));
    TRY(by_accuracy ? check_accuracy(job, size)
                    : model_size_from_options(owner, job->options, size->kind, job->order, job->shape, size));
    scale_variables(job);
    return job->is_constrained ? check_constraints(job) : TENFOLD_OK;
}

static tenfold_status solve_directly(run *r) {
    truncation goal = {.ranks = r->plan->size.ranks};
    model m;
    double squares = 0;
    TRY(r->plan->method->direct(r->section.owner, r, &r->section, &goal, &m, &squares));
    TRY(tucker_residual(r, &m, &squares));
    return fit_directly(r, start_at(&m), sqrt(squares) / r->problem.data->norm);
}

/* The first step of a simulation is often all zeros, constant or missing. */
static tenfold_status solve_at_rest(run *r, const model_size *least) {
    model m;
    TRY(model_create(r->section.owner, least, r->problem.data->type, &r->problem.data->layout, &m));
    for (int n = 0; n < m.layout.order; n++)
        if (split_start(&m.factors[n].rows) == 0 && m.factors[n].local.rows > 0)
            matrix_set(m.factors[n].local, 0, 0, 1);
    return fit_directly(r, start_at(&m), 0);
}

static tenfold_status solve_to_accuracy(run *r) {
    model m;
    section on = section_within(&r->section, "polish", NULL);
    if (r->problem.data->norm == 0) return solve_at_rest(r, &r->plan->size);
    TRY(tucker_to_accuracy(r, &m));
    if (!r->plan->packs && model_parameters(&m) > (double)size_product(m.layout.order, m.layout.shape))
        TRY(json_warn(r->summary, "the model is larger than the tensor; --error may be below the noise in the data"));
    if (!plan_iterates(r->plan)) return TENFOLD_OK;
    TRY(model_clone(on.owner, &m, &m));
    return iterate(r, &on, r->plan->method, start_at(&m), NULL);
}

static tenfold_status solve(run *r) {
    route way;
    r->limits = (form_limits){.keep_bases = true, .fixes_tucker_phases = true};
    if (r->plan->by_accuracy) return solve_to_accuracy(r);
    TRY(tucker_route(r, &way));
    if (way.polish->direct) return solve_directly(r);
    r->limits.keep_bases = method_alternates(way.polish); /* which leaves them orthonormal, or within the constraints */
    return solve_by_route(r, &way, 1);
}

const solver tucker_solver = {
    methods,       "auto random svd",     "nonneg",          complete_plan, solve, tucker_cost,
    tucker_passes, .usual_iterations = 1, .state_version = 4};
