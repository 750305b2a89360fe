#include "study/split_half.h"

#include <math.h>

#include "base/json.h"
#include "base/text.h"
#include "data/halves.h"
#include "model/match.h"
#include "solve/cp/cp.h"
#include "solve/cp/route.h"
#include "solve/missing/shrink.h"

static plan plan_of_half(const plan *job, int parity) {
    plan halved = *job;
    halved.shape[job->split_mode] = half_length(job->shape[job->split_mode], parity);
    return halved;
}

tenfold_status split_half_check(const plan *job) {
    plan shorter = plan_of_half(job, 1);
    if (job->shape[job->split_mode] < 2) return INVALID("--split-half: mode %d has a single index", job->split_mode);
    return status_about("--split-half", cp_check_options(&shorter));
}

/* The models last as long as the run. They stay NULL for a half with no signal. */
static tenfold_status fit_half(run *r, int parity, int64_t count, const model **models) {
    SCOPED_POOL(scratch);
    plan halved = plan_of_half(r->plan, parity);
    run inner = {
        r->team, {.constraints = r->problem.constraints}, .plan = &halved, .rules = r->rules, .monitor = r->monitor};
    route way;
    inner.section = section_within(&r->section, numbered_text("half", parity).text, NULL);
    TRY(json_own(&scratch, json_object(), &inner.summary));
    TRY(dataset_of_half(&scratch, r->section.owner, r->problem.data, halved.split_mode, parity, &inner.problem.data));
    if (inner.problem.data->norm == 0)
        return json_warn(r->summary, "--split-half: the %s indices hold only zeros and gaps", parity ? "odd" : "even");
    TRY(choose_prior(&inner));
    TRY(cp_route(&inner, count, &way));
    for (way.size.terms = 1; way.size.terms <= count; way.size.terms++) {
        section on = section_within(&inner.section, numbered_text("rank", way.size.terms).text, NULL);
        multistart starts;
        TRY(best_of_starts(&inner, &on, &way, plan_starts(&halved, RANK_USUAL_STARTS), &starts));
        models[way.size.terms - 1] = &starts.best->model;
    }
    return TENFOLD_OK;
}

tenfold_status split_half_scores(run *r, int64_t count, double *scores) {
    SCOPED_POOL(scratch);
    const model **models = NULL;
    TRY(pool_zeroed(&scratch, 2 * count, sizeof(const model *), (void *)&models));
    for (int parity = 0; parity < 2; parity++) TRY(fit_half(r, parity, count, models + parity * count));
    for (int64_t i = 0; i < count; i++) {
        scores[i] = NAN;
        if (models[i] && models[count + i])
            TRY(model_match_apart(models[i], models[count + i], NULL, 1U << r->plan->split_mode, &scores[i], NULL));
    }
    return TENFOLD_OK;
}
