/* The command rank: a fit of every rank up to a limit, and the one that they speak for. */
#include <math.h>

#include "base/json.h"
#include "dist/collectives.h"
#include "solve/cp/consistency.h"
#include "solve/cp/diagnosis.h"
#include "solve/cp/plan.h"
#include "solve/cp/suggest.h"

static tenfold_status check(pool *owner, const request *job, model_size *size) {
    (void)owner;
    if (!option_given(job->options, "max-rank")) return INVALID("rank needs --max-rank");
    if (job->has_start)
        return INVALID(
            "rank fits many ranks, so it cannot start from a model; --init takes auto, random, svd or algebraic");
    *size = (model_size){TENFOLD_CP, option_integer(job->options, "max-rank"), NULL};
    return cp_check_options(job, size);
}

/* Adds a row to the table at once, so that a run that is stopped shows the ranks that it finished. */
static tenfold_status try_rank(run *r, const compression *compressed, int64_t rank, const fit **best,
                               double *consistency) {
    int64_t count = option_given(r->options, "starts") ? option_integer(r->options, "starts") : RANK_USUAL_STARTS;
    shelf on = shelf_within(&r->shelf, numbered_text("rank", rank).text, NULL);
    contest starts;
    TRY(cp_fit_starts(r, &on, compressed, rank, count, &starts));
    *best = starts.best;
    TRY(cp_core_consistency(r, &starts.best->model, consistency));
    return json_push(json_object_get(r->summary, "candidates"),
                     json_pack("{sIsososo}", "rank", (json_int_t)rank, "relative_error",
                               json_of_real(starts.best->error), "core_consistency", json_of_real(*consistency),
                               "agreement", json_of_real(starts.agreement)));
}

static tenfold_status suggest(run *r, const fit *const *fits, const double *consistencies, int64_t most) {
    SCOPED_POOL(scratch);
    const layout *on = &r->data.x.layout;
    double *errors = NULL;
    TRY(POOL_NEW(&scratch, most, &errors));
    for (int64_t i = 0; i < most; i++) errors[i] = fits[i]->error;
    rank_evidence table = {.order = on->order,
                           .shape = on->shape,
                           .observed = (double)(size_product(on->order, on->shape) - r->data.missing),
                           .vanishing = fmax(1e-11, 20 * dtype_epsilon(r->data.x.local.type)),
                           .target = r->rules.target_error,
                           .most = most,
                           .errors = errors,
                           .consistencies = consistencies};
    label reason = {0};
    int64_t rank = suggest_rank(&table, &reason);
    TRY(team_share(r->team, sizeof rank, &rank));
    TRY(team_share(r->team, sizeof reason, &reason));
    r->best = fits[rank - 1];
    TRY(json_put(r->summary, "suggested", json_integer(rank)));
    return json_put(r->summary, "reason", json_string(reason.text));
}

static tenfold_status solve(run *r, const model_size *size) {
    SCOPED_POOL(scratch);
    const compression *compressed = NULL;
    const fit **fits = NULL;
    double *consistencies = NULL;
    TRY(pool_zeroed(&scratch, size->terms, sizeof(const fit *), (void *)&fits));
    TRY(POOL_NEW(&scratch, size->terms, &consistencies));
    TRY(json_put(r->summary, "candidates", json_array()));
    TRY(cp_compress(r, size->terms, &compressed));
    for (int64_t i = 0; i < size->terms; i++) TRY(try_rank(r, compressed, i + 1, &fits[i], &consistencies[i]));
    TRY(suggest(r, fits, consistencies, size->terms));
    return cp_report_components(r);
}

const solver rank_solver = {check, solve};
