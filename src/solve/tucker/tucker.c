/* The command tucker: by size or by accuracy, and by which method. */
#include "solve/constraints/parse.h"
#include "solve/driver/solver.h"
#include "solve/missing/guess.h"
#include "solve/subspace/sweep.h"
#include "solve/tucker/accuracy.h"
#include "solve/tucker/goal.h"
#include "solve/tucker/hosvd.h"
#include "solve/tucker/start.h"

#include <math.h>

#include "base/json.h"
#include "base/text.h"

static bool is_direct(const plan *job) {
    return job->method == METHOD_HOSVD || job->method == METHOD_STHOSVD;
}

static bool iterates_after_cut(const plan *job) {
    return job->method == METHOD_HOOI || job->given_rule;
}

static tenfold_status check_direct(const plan *job) {
    const char *unused = job->given_rule;
    if (job->starts > 1) unused = "starts";
    if (job->has_start || job->init != INIT_AUTO) unused = "init";
    if (!unused) return TENFOLD_OK;
    return INVALID("%s does not iterate, so it has no use for --%s; hooi and auto do", job->method_name, unused);
}

static tenfold_status check_accuracy(const plan *job, model_size *size) {
    static const int64_t ones[MAX_ORDER] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    double error = job->error;
    *size = (model_size){TENFOLD_TUCKER, 1, ones};
    if (error > 0 && error < accuracy_limit(job->type))
        return INVALID("--error %g is below what %s can hold, which is %.2g%s", error, dtype_name(job->type),
                       1.01 * accuracy_limit(job->type) /* so that it is rounded up */,
                       dtype_is_single(job->type) ? "; --dtype can name a wider type" : "");
    if (job->has_start || job->init == INIT_RANDOM)
        return INVALID("--error finds the ranks, so it cannot start at random or from a model; give --ranks");
    if (job->starts > 1) return INVALID("--error makes a single start; --starts needs --ranks");
    if ((job->packs || job->scaled_mode != NO_MODE) && iterates_after_cut(job))
        return INVALID("iterating would not keep the error of %s, so there is no use for --%s",
                       job->packs ? "a packed model" : "each scaled slice",
                       job->given_rule ? job->given_rule : "method hooi");
    return TENFOLD_OK;
}

/* Beside a pressure, a wind could be all wrong within the error of the whole. */
static void scale_variables(plan *job) {
    bool has_variables = job->variable_mode != NO_MODE && job->shape[job->variable_mode] > 1;
    if (job->error == 0 || !has_variables || job->scaled_mode != NO_MODE || iterates_after_cut(job)) return;
    job->scaled_mode = job->variable_mode;
    job->implied_scaling = SCALING_OF_VARIABLES;
}

static tenfold_status check_constraints(plan *job) {
    if (job->by_accuracy) return INVALID("--constraint needs --ranks, since --error cuts an unconstrained model");
    if (job->method != METHOD_AUTO)
        return INVALID("--method %s cannot honour --constraint; auto can", job->method_name);
    if (core_is_large(job->order, job->size.ranks))
        return INVALID("--constraint needs a core that each process holds whole, and %s is too large",
                       shape_text(job->order, job->size.ranks).text);
    return constraints_parse(job, "nonneg");
}

static tenfold_status complete_plan(pool *owner, plan *job) {
    model_size *size = &job->size;
    bool by_accuracy = job->by_accuracy;
    if (job->packs && !by_accuracy) return INVALID("--pack needs --error or --max-error, to know what it may give up");
    if (job->max_error > 0 && !job->packs) return INVALID("--max-error needs --pack");
    if (by_accuracy == option_given(job->options, "ranks"))
        return INVALID(by_accuracy ? "tucker takes --ranks or --error, not both" : "tucker needs --ranks or --error");
    TRY(solver_check_choice(job, "method", "auto hosvd sthosvd hooi"));
    if (!job->has_start) TRY(solver_check_choice(job, "init", "auto random svd"));
    if (is_direct(job)) TRY(check_direct(job));
    TRY(by_accuracy ? check_accuracy(job, size)
                    : model_size_from_options(owner, job->options, TENFOLD_TUCKER, job->order, job->shape, size));
    scale_variables(job);
    return job->is_constrained ? check_constraints(job) : TENFOLD_OK;
}

static tenfold_status solve_directly(run *r, const int64_t *ranks) {
    truncation goal = {.ranks = ranks};
    model m;
    double squares = 0;
    TRY(r->plan->method == METHOD_HOSVD ? tucker_hosvd(r->section.owner, r, &r->section, &goal, &m)
                                        : tucker_sthosvd(r->section.owner, r, &r->section, &goal, &m, &squares));
    TRY(tucker_residual(r, &m, &squares));
    return fit_directly(r, &m, sqrt(squares) / r->data->norm);
}

/* The first step of a simulation is often all zeros, constant or missing. */
static tenfold_status solve_at_rest(run *r, const model_size *least) {
    model m;
    TRY(model_create(r->section.owner, least, r->data->type, &r->data->layout, &m));
    for (int n = 0; n < m.layout.order; n++)
        if (split_start(&m.factors[n].rows) == 0 && m.factors[n].local.rows > 0)
            matrix_set(m.factors[n].local, 0, 0, 1);
    return fit_directly(r, &m, 0);
}

/* A start can only be the finished model of an older checkpoint. */
static tenfold_status solve_to_accuracy(run *r) {
    model m;
    section on = section_within(&r->section, "polish", NULL);
    bool iterates = iterates_after_cut(r->plan);
    if (r->start) m = *r->start;
    if (!r->start || !iterates) TRY(r->start ? fit_directly(r, &m, NAN) : tucker_to_accuracy(r, &m));
    if (!r->plan->packs && model_parameters(&m) > (double)size_product(m.layout.order, m.layout.shape))
        TRY(json_warn(r->summary, "the model is larger than the tensor; --error may be below the noise in the data"));
    if (!iterates) return TENFOLD_OK;
    TRY(model_clone(on.owner, &m, &m));
    if (r->start) TRY(model_normalise(&m, (form_limits){0}));
    return iterate(r, &on, tucker_route(r, &m.size).polish, NULL, &m, NULL);
}

static tenfold_status solve(run *r, const model_size *size) {
    bool by_accuracy = r->plan->by_accuracy;
    route way = tucker_route(r, size);
    if (r->data->missing && !by_accuracy && is_direct(r->plan))
        return INVALID("%s cannot fit a tensor with missing entries; hooi and auto can", r->plan->method_name);
    r->limits = (form_limits){.keep_bases = r->plan->is_constrained ||
                                            !filling_is_too_slow(r) /* as HOOI leaves them orthonormal */,
                              .fixes_tucker_phases = true};
    if (by_accuracy) return r->data->norm == 0 ? solve_at_rest(r, size) : solve_to_accuracy(r);
    if (is_direct(r->plan)) return r->start ? fit_directly(r, r->start, NAN) : solve_directly(r, size->ranks);
    return solve_by_route(r, &way, 1);
}

const solver tucker_solver = {complete_plan, solve, .state_version = 3};
