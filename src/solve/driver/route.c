#include "solve/driver/route.h"

#include <math.h>

#include "base/json.h"
#include "base/text.h"
#include "model/match.h"

typedef struct multistart {
    int64_t count;    /* of the starts that were made: none follows one that reaches the target error */
    const fit **fits; /* in the order of the starts */
    const fit *best;
    double *matches;  /* each start's match score with the best; NULL for one start, and for Tucker */
    double agreement; /* that of the second best; NaN where there are no matches */
} multistart;

static tenfold_status match_with_best(pool *owner, multistart *starts) {
    const fit *second = NULL;
    TRY(POOL_NEW(owner, starts->count, &starts->matches));
    for (int64_t start = 0; start < starts->count; start++) {
        const fit *f = starts->fits[start];
        starts->matches[start] = 1;
        if (f == starts->best) continue;
        TRY(model_match(&f->model, &starts->best->model, &starts->matches[start], NULL));
        if (second && fit_objective(second) <= fit_objective(f)) continue;
        second = f;
        starts->agreement = starts->matches[start];
    }
    return TENFOLD_OK;
}

static tenfold_status solve_start(run *r, const section *outer, route way, int64_t number, const fit **result) {
    section on = section_within(outer, numbered_text("start", number).text, NULL);
    const layout *whole = &r->problem.data->layout;
    bool is_given = number == 0 && r->given && model_sizes_equal(&r->given->model.size, &way.size, whole->order);
    starting_point *start = NULL;
    way.number = number;
    TRY(POOL_NEW(on.owner, 1, &start));
    TRY(model_create(on.owner, &way.size, r->problem.data->type, whole, &start->model));
    if (is_given) {
        model_copy(&start->model, &r->given->model);
        start->history = r->given->history;
        if (!way.polish->takes_start_raw || start->history.count > 0) TRY(way.polish->prepare(r, &start->model));
    } else if (!fit_is_saved(&on)) {
        TRY(way.make_start(r, &on, &way, start));
    }
    return iterate(r, &on, way.polish, *start, result);
}

static tenfold_status best_of_starts(run *r, const section *outer, const route *way, int64_t count,
                                     multistart *result) {
    multistart starts = {.agreement = NAN};
    TRY(pool_zeroed(outer->owner, count, sizeof(const fit *), (void *)&starts.fits));
    do {
        const fit *f = NULL;
        TRY(solve_start(r, outer, *way, r->plan->first_start + starts.count, &f));
        starts.fits[starts.count++] = f;
        if (!starts.best || fit_objective(f) < fit_objective(starts.best)) starts.best = f;
    } while (starts.count < count && starts.best->stop != STOP_TARGET_ERROR);
    if (starts.count > 1 && !kind_of(&starts.best->model.size)->has_one_term)
        TRY(match_with_best(outer->owner, &starts));
    *result = starts;
    return TENFOLD_OK;
}

tenfold_status summarise_start(json_t *summary, start_row start) {
    json_t *row = json_object();
    TRY(json_push_to(summary, "starts", row));
    TRY(json_put(row, "start", json_integer(start.number)));
    TRY(json_put(row, "relative_error", json_of_real(start.error)));
    TRY(json_put(row, "iterations", json_integer(start.iterations)));
    if (!isnan(start.deviance)) TRY(json_put(row, "deviance", json_of_real(start.deviance)));
    return isnan(start.match) ? TENFOLD_OK : json_put(row, "match_score", json_of_real(start.match));
}

tenfold_status solve_by_route(run *r, const route *way, int64_t usual) {
    const misfit *of = r->problem.misfit;
    multistart starts;
    TRY(best_of_starts(r, &r->section, way, plan_starts(r->plan, usual), &starts));
    for (int64_t start = 0; starts.count > 1 && start < starts.count; start++) {
        const fit *f = starts.fits[start];
        TRY(summarise_start(r->summary,
                            (start_row){start, f->history.count, f->error, of ? misfit_for_user(of, f->deviance) : NAN,
                                        starts.matches ? starts.matches[start] : NAN}));
    }
    return starts.matches ? json_put(r->summary, "agreement", json_of_real(starts.agreement)) : TENFOLD_OK;
}
