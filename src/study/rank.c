#include "study/rank.h"

#include <math.h>

#include "base/json.h"
#include "dist/collectives.h"
#include "solve/constraints/parse.h"
#include "solve/cost/shrinking.h"
#include "solve/cp/cp.h"
#include "solve/cp/route.h"
#include "study/consistency.h"
#include "study/split_half.h"
#include "study/suggest.h"

static tenfold_status complete_plan(pool *owner, plan *job) {
    model_size *size = &job->size;
    (void)owner;
    if (!option_given(job->options, "max-rank")) return INVALID("rank needs --max-rank");
    if (job->has_start)
        return INVALID(
            "rank fits many ranks, so it cannot start from a model; --init takes auto, random, svd or algebraic");
    *size = CP_SIZE(option_integer(job->options, "max-rank"));
    TRY(cp_check_options(job));
    return job->split_mode == NO_MODE ? TENFOLD_OK : split_half_check(job);
}

/* The table grows a row at a time, so that a run that is stopped shows the ranks that it finished. */
static tenfold_status add_row(run *r, int64_t rank, candidate row) {
    return json_push(json_object_get(r->summary, "candidates"),
                     json_pack("{sIsososo}", "rank", (json_int_t)rank, "relative_error", json_of_real(row.error),
                               "core_consistency", json_of_real(row.consistency), "agreement",
                               json_of_real(row.agreement)));
}

static tenfold_status try_rank(run *r, route way, int64_t rank, const fit **best, candidate *row) {
    int64_t count = plan_starts(r->plan, RANK_USUAL_STARTS);
    section on = section_within(&r->section, numbered_text("rank", rank).text, NULL);
    multistart starts;
    way.size.terms = rank;
    TRY(best_of_starts(r, &on, &way, count, &starts));
    *best = starts.best;
    *row = (candidate){starts.best->error, NAN, starts.agreement};
    TRY(cp_core_consistency(r, &starts.best->model, &row->consistency));
    TRY(team_share(r->team, sizeof *row, row));
    return add_row(r, rank, *row);
}

static tenfold_status add_split_halves(run *r, int64_t count) {
    SCOPED_POOL(scratch);
    const json_t *rows = json_object_get(r->summary, "candidates");
    double *scores = NULL;
    TRY(POOL_NEW(&scratch, count, &scores));
    TRY(split_half_scores(r, count, scores));
    for (size_t i = 0; i < json_array_size(rows); i++)
        TRY(json_put(json_array_get(rows, i), "split_half", json_of_real((int64_t)i < count ? scores[i] : NAN)));
    return TENFOLD_OK;
}

static tenfold_status solve(run *r) {
    SCOPED_POOL(scratch);
    const double least_error = 1e-11; /* that a fit in double precision is sure to reach */
    enum { ROUNDINGS = 20 };
    const layout *on = &r->problem.data->layout;
    const model_size *size = &r->plan->size;
    route way;
    const fit **fits = NULL;
    candidate *rows = NULL;
    label reason;
    TRY(pool_zeroed(&scratch, size->terms, sizeof(const fit *), (void *)&fits));
    TRY(POOL_NEW(&scratch, size->terms, &rows));
    rank_evidence table = {.order = on->order,
                           .shape = on->shape,
                           .observed = data_observed(r->problem.data),
                           .vanishing = fmax(least_error, ROUNDINGS * dtype_epsilon(r->problem.data->type)),
                           .target = r->rules.target_error,
                           .rows = rows};
    TRY(json_put(r->summary, "candidates", json_array()));
    TRY(cp_route(r, size->terms, &way));
    for (; table.count < size->terms && !higher_ranks_are_hopeless(&table); table.count++)
        TRY(try_rank(r, way, table.count + 1, &fits[table.count], &rows[table.count]));
    for (int64_t i = table.count; i < size->terms; i++) TRY(add_row(r, i + 1, (candidate){NAN, NAN, NAN}));
    int64_t rank = suggest_rank(&table, &reason);
    r->best = (fit *)fits[rank - 1];
    TRY(json_put(r->summary, "suggested", json_integer(rank)));
    TRY(json_put(r->summary, "reason", json_string(reason.text)));
    return r->plan->split_mode == NO_MODE ? TENFOLD_OK : add_split_halves(r, table.count);
}

/* The models of all the ranks stay, and core consistency projects the tensor on each. */
static cost cost_of(const job_share *share, const plan *job) {
    int64_t core_shape[MAX_ORDER];
    bool splits = job->split_mode != NO_MODE;
    double fits = (double)plan_starts(job, RANK_USUAL_STARTS) * (double)(job->size.terms + 1) / 2;
    for (int n = 0; n < job->order; n++) core_shape[n] = min64(job->size.terms, job->shape[n]);
    double bytes = shrinking_cost(share, core_shape, false).workspace_bytes + (splits ? share_bytes(share) / 2 : 0);
    return cp_cost_of_fits(share, job, splits ? 3 * fits : fits, bytes);
}

static double passes(const job_share *share, const plan *job, int64_t iterations) {
    double fits = (double)plan_starts(job, RANK_USUAL_STARTS) * (double)job->size.terms;
    return 2 * (job->split_mode != NO_MODE) + cp_start_passes(share, job) +
           fits * (double)iterations * cost_of(share, job).passes;
}

const solver rank_solver = {cp_methods, CP_INITS, ALL_CONSTRAINTS,       complete_plan,     solve,
                            cost_of,    passes,   .usual_iterations = 2, .state_version = 4};
