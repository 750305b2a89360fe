#include "solve/coupled/coupled.h"

#include "data/parts/ensemble.h"
#include "model/coupled.h"
#include "solve/coupled/summary.h"
#include "solve/coupled/sweep.h"
#include "solve/driver/route.h"
#include "solve/loss/loss.h"
#include "solve/loss/start.h"
#include "solve/search/rough_fits.h"

static const method_row methods[] = {{"auto", &coupled_extrapolated_als}, {"als", &coupled_als}, {0}};

static tenfold_status complete_plan(pool *owner, plan *job) {
    TRY(model_size_from_options(owner, job->options, job->size.kind, job->order, job->shape, &job->size));
    return plan_choose_method(job);
}

/* The part whose own fit says the most: that of the most modes, and then of the most entries. */
static int64_t leading_part(const ensemble *all) {
    int64_t leader = 0;
    for (int64_t k = 1; k < all->stack->part_count; k++) {
        const dataset *own = all->members[k].data;
        const dataset *best = all->members[leader].data;
        int more_modes = (own->layout.order > 2) - (best->layout.order > 2);
        if (more_modes > 0 || (more_modes == 0 && data_observed(own) > data_observed(best))) leader = k;
    }
    return leader;
}

static tenfold_status take_part(const ensemble *all, int64_t k, const model *own, const coupled_factors *whole) {
    for (int n = 0; n < own->layout.order; n++) {
        SCOPED_POOL(scratch);
        const pick *rows = &all->stack->parts[k].rows.picks[n];
        matrix given;
        TRY(factor_gather(&scratch, &own->factors[n], &given));
        for (int64_t i = 0; i < given.rows; i++)
            matrix_copy(matrix_rows(coupled_mode(whole, rows->mode), pick_index(rows, i), 1), matrix_rows(given, i, 1));
    }
    for (int64_t r = 0; r < own->size.terms; r++)
        matrix_set(whole->weights, k, r, own->weights[r] / ensemble_unit(all, k));
    return TENFOLD_OK;
}

/* Each part has a random start, but for the leading one if it has `fitted`. That gives the shared modes theirs. */
static tenfold_status start_from_parts(const run *r, random_key key, const model *fitted, const model *m) {
    SCOPED_POOL(scratch);
    const ensemble *all = r->problem.data->ensemble;
    coupled_factors whole;
    TRY(coupled_gather(&scratch, m, &whole));
    for (int64_t turn = 1; turn <= all->stack->part_count; turn++) {
        SCOPED_POOL(of_part);
        int64_t k = (leading_part(all) + turn) % all->stack->part_count;
        const run *own = &r->problem.parts[k];
        model drawn;
        TRY(model_create(&of_part, &own->plan->size, own->problem.data->type, &own->problem.data->layout, &drawn));
        TRY(loss_start_random(own, random_branch(key, k), &drawn));
        TRY(take_part(all, k, fitted && k == leading_part(all) ? fitted : &drawn, &whole));
    }
    coupled_scatter(&whole, m);
    return r->plan->method->prepare(r, m);
}

static tenfold_status start_attempt(run *r, const void *fitted, int64_t number, const model *m, double *good_enough) {
    *good_enough = 0;
    return start_from_parts(r, run_key(r, "attempt", number), number == 0 ? fitted : NULL, m);
}

static tenfold_status make_start(run *r, const section *on, route *way, starting_point *start) {
    rough_fits attempts = {start_attempt, way->first, way->polish, .rules = {50, .tol = 1e-4}};
    if (way->number > 0 || !r->plan->is_auto || r->plan->init != INIT_AUTO)
        return start_from_parts(r, run_key(r, "start", way->number), way->number == 0 ? way->first : NULL,
                                &start->model);
    for (int64_t k = 0; k < way->size.stack->part_count; k++) {
        const problem *part = &r->problem.parts[k].problem;
        double entries = part->data->layout.order * misfit_pass_entries(part->misfit);
        attempts.iteration_work += work_of_pass(TENFOLD_FLOAT64, entries, 4 * (double)way->size.terms);
    }
    return best_of_rough_fits(r, on, &attempts, &start->model);
}

/* Each part is shrunk as it would be alone. Only the leading one is fitted alone, and one that needs a threshold. */
static tenfold_status pose_part(run *r, int64_t k, run *result, model **start) {
    const ensemble *all = r->problem.data->ensemble;
    plan *job = NULL;
    run *own = NULL;
    TRY(plan_resized(r->section.owner, &r->plan->parts[k], CP_SIZE(r->plan->size.terms), &job));
    bool is_fitted = k == leading_part(all) && !r->given && r->plan->first_start == 0;
    if (!is_fitted && !loss_lacks_parameter(job->loss)) job->init = INIT_RANDOM;
    problem posed = {all->members[k].data, job->constraints, .misfit = all->members[k].misfit};
    TRY(run_create(r->section.owner, posed, job, job->rules, &own));
    own->section = section_within(&r->section, numbered_text("part", k).text, NULL);
    own->monitor = r->monitor;
    TRY(loss_settle_problem(own, start));
    *result = *own;
    return TENFOLD_OK;
}

static tenfold_status solve(run *r) {
    const ensemble *all = r->problem.data->ensemble;
    route way = {r->plan->size, r->plan->method, .make_start = make_start};
    run *parts = NULL;
    TRY(POOL_NEW(r->section.owner, all->stack->part_count, &parts));
    for (int64_t k = 0; k < all->stack->part_count; k++) {
        model *start = NULL;
        TRY(pose_part(r, k, &parts[k], &start));
        if (k == leading_part(all)) way.first = start;
    }
    r->problem.parts = parts;
    for (int64_t mode = 0; mode < all->stack->count; mode++) {
        mode_constraint limit = coupled_limit(r, mode);
        if (mode_keeps_sign(&limit)) r->limits.keep_phases |= coupled_mode_bit(mode);
    }
    TRY(solve_by_route(r, &way, 1));
    return coupled_summarise(r);
}

/* The parts' datasets are opened with their own. */
static cost cost_of(const job_share *share, const plan *job) {
    (void)share, (void)job;
    return (cost){0};
}

const solver coupled_solver = {methods, "auto random", "", complete_plan, solve, cost_of, .state_version = 1};
