#include "study/starts.h"

#include <math.h>

#include "base/json.h"
#include "model/match.h"
#include "solve/driver/route.h"
#include "solve/missing/shrink.h"

int64_t list_starts(const study *s, model_size size, trial *trials) {
    int64_t count = study_splits_starts(s) && s->job->starts > 1 ? s->job->starts : 1;
    for (int64_t i = 0; trials && i < count; i++) trials[i] = (trial){VIEW_WHOLE, 0, size, count > 1 ? i : ALL_STARTS};
    return count;
}

tenfold_status find_best_start(pool *owner, int64_t count, const outcome *outcomes, best_start *result) {
    const outcome *second = NULL;
    *result = (best_start){outcomes, 1, .agreement = outcomes->found.agreement};
    for (; result->count < count && result->best->found.stop != STOP_TARGET_ERROR; result->count++)
        if (outcomes[result->count].found.objective < result->best->found.objective)
            result->best = &outcomes[result->count];
    if (result->count == 1 || kind_of(&outcomes->model->size)->has_one_term) return TENFOLD_OK;
    TRY(POOL_NEW(owner, result->count, &result->matches));
    for (const outcome *each = outcomes; each < outcomes + result->count; each++) {
        double *match = &result->matches[each - outcomes];
        *match = 1;
        if (each == result->best) continue;
        TRY(model_match_apart(each->model, result->best->model, NULL, 0, match, NULL));
        if (second && second->found.objective <= each->found.objective) continue;
        second = each;
        result->agreement = *match;
    }
    return TENFOLD_OK;
}

bool starts_suit_study(const run *r) {
    enum { MANY_STARTS = 4 };
    return r->plan->starts >= MANY_STARTS && data_is_small(r->problem.data);
}

static tenfold_status summarise_starts(const run *r, const outcome *outcomes, const best_start *found) {
    for (int64_t start = 0; found->count > 1 && start < found->count; start++) {
        const outcome *each = &outcomes[start];
        TRY(summarise_start(r->summary, (start_row){start, each->history.count, each->found.error, each->found.deviance,
                                                    found->matches ? found->matches[start] : NAN}));
    }
    return found->matches ? json_put(r->summary, "agreement", json_of_real(found->agreement)) : TENFOLD_OK;
}

tenfold_status solve_by_starts(run *r) {
    SCOPED_POOL(scratch);
    study *s = NULL;
    trial *trials = NULL;
    outcome *outcomes = NULL;
    best_start found;
    TRY(study_open(&scratch, r, "starts", r->plan->starts, r->given, &s));
    if (!study_splits_starts(s)) {
        pool_release(&scratch);
        return solve_under_prior(r);
    }
    TRY(POOL_NEW(&scratch, r->plan->starts, &trials));
    TRY(study_fit(&scratch, s, list_starts(s, r->plan->size, trials), trials, &outcomes));
    TRY(find_best_start(&scratch, r->plan->starts, outcomes, &found));
    TRY(study_adopt(s, found.best));
    return summarise_starts(r, outcomes, &found);
}
