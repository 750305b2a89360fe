#include "solve/tucker/accuracy.h"

#include <math.h>

#include "base/text.h"
#include "solve/driver/iterate.h"
#include "solve/subspace/sweep.h"
#include "solve/tucker/completion.h"
#include "solve/tucker/cut.h"
#include "solve/tucker/goal.h"
#include "solve/tucker/oversampled.h"
#include "solve/tucker/trim.h"

typedef struct candidate {
    model m;
    double error, excess;
} candidate;

static tenfold_status measure(run *r, candidate *c) {
    const double residual_accuracy = 1e-6; /* of tucker_residual */
    SCOPED_POOL(scratch);
    assessment found = {.squares = r->problem.data->norm * r->problem.data->norm};
    if (goal_needs_entries(r)) {
        TRY(goal_assess(&scratch, r, &c->m, r->problem.data->source->scaling, (assessment_request){0}, &found));
        c->excess = goal_excess(r, &found);
    } else {
        TRY(tucker_residual(r, &c->m, &found.residual));
        c->excess = found.residual / found.squares / pow(r->plan->error * (1 - residual_accuracy), 2);
    }
    c->error = sqrt(found.residual / found.squares);
    return TENFOLD_OK;
}

/* The filled gaps count as entries. */
static tenfold_status find_in_round(pool *owner, const run *r, int round, double share, candidate *oversampled) {
    run own = *r;
    dataset complete;
    double spent = 0;
    if (round > 0) own.section = section_within(&r->section, numbered_text("round", round).text, NULL);
    if (r->problem.data->missing) {
        TRY(dataset_as_complete(r->problem.data, &complete));
        share *= pow(r->problem.data->norm / complete.norm, 2);
        own.problem.data = &complete;
    }
    TRY(find_oversampled_model(owner, &own, share, &oversampled->m, &spent));
    oversampled->error = sqrt(spent) / r->problem.data->norm;
    oversampled->excess =
        r->plan->error > 0 ? pow(oversampled->error, 2) / allowed_share(r->problem.data->type, r->plan->error) : 0;
    return TENFOLD_OK;
}

static tenfold_status refuse_rounding(const run *r, double excess) {
    return FAILED("rounding leaves an error of %.3g, above --error %.3g; ask for less, or compute in a wider --dtype",
                  r->plan->error * sqrt(excess), r->plan->error);
}

/* What a model loses may gather in one slice, which then needs a model that loses less. */
static tenfold_status find_oversampled(pool *owner, run *r, double share, candidate *oversampled) {
    enum { MOST_TIGHTENING = 64 };
    const double most_excess = r->plan->packs ? 0.99 : 1; /* since quantising takes some */
    double least_share = allowed_share(r->problem.data->type, accuracy_limit(r->problem.data->type)) / MOST_TIGHTENING;
    for (int round = 0;; round++) {
        pool_release(owner);
        TRY(find_in_round(owner, r, round, share, oversampled));
        if (goal_needs_entries(r)) TRY(measure(r, oversampled));
        if (oversampled->excess <= most_excess || !(goal_needs_entries(r) || r->plan->packs)) return TENFOLD_OK;
        if (share <= least_share) return refuse_rounding(r, oversampled->excess);
        share = fmax(least_share, share / fmin(MOST_TIGHTENING, 2 * oversampled->excess));
    }
}

static tenfold_status cut_to_slack(pool *owner, const model *oversampled, double slack, bool trims, model *result) {
    int64_t ranks[MAX_ORDER];
    TRY(cut_choose(oversampled, oversampled->layout.shape, slack, ranks));
    return trims ? trim_model(owner, oversampled, slack, ranks, result) : cut_model(owner, oversampled, ranks, result);
}

/* The guarantee is checked on the finished model. The first cut of the ranks meets it, unless the measured error
 * differs from the one that the core predicts, as rounding can make it. */
static tenfold_status cut_within_goal(pool *owner, run *r, const candidate *oversampled, candidate *best) {
    const double later_aim = 0.97; /* a little short, so that the next trial passes */
    enum { TRIALS = 6 };
    const double near_enough = 0.9;
    bool may_trim = !oversampled->m.core_layout && !r->plan->method->direct;
    double budget = share_for_plan(r) * r->problem.data->norm * r->problem.data->norm;
    bracket search = bracket_begin(fmin(1, oversampled->excess));
    candidate next = {0};
    for (int trial = 1; trial <= TRIALS; trial++) {
        SCOPED_POOL(memory);
        bool is_last_hope = trial == TRIALS && !best->m.cores;
        double slack = is_last_hope ? 0 : bracket_next(&search, budget, trial == 1 ? 1 : later_aim);
        bool trims = may_trim && !is_last_hope && (trial == 1 || goal_needs_entries(r));
        TRY(cut_to_slack(&memory, &oversampled->m, slack, trims, &next.m));
        TRY(measure(r, &next));
        bracket_take(&search, slack, next.excess);
        if (!(next.excess <= 1)) continue;
        if (!best->m.cores || model_parameters(&next.m) < model_parameters(&best->m)) {
            pool_release(owner);
            pool_adopt(owner, &memory);
            *best = next;
        }
        if (!goal_needs_entries(r) || next.excess > near_enough) break;
    }
    return best->m.cores ? TENFOLD_OK : refuse_rounding(r, next.excess);
}

tenfold_status tucker_to_accuracy(run *r, model *result) {
    SCOPED_POOL(oversampled_memory);
    SCOPED_POOL(memory);
    candidate oversampled;
    candidate best = {0};
    if (r->plan->max_error > 0) TRY(data_survey(r->problem.data));
    if (r->problem.data->missing) TRY(complete_for_compression(r, share_for_plan(r)));
    TRY(find_oversampled(&oversampled_memory, r, share_for_plan(r), &oversampled));
    if (r->plan->packs) best = oversampled;
    if (!r->plan->packs) TRY(cut_within_goal(&memory, r, &oversampled, &best));
    pool_adopt(r->section.owner, r->plan->packs ? &oversampled_memory : &memory);
    *result = best.m;
    return fit_directly(r, start_at(result), best.error);
}
