#include "solve/driver/route.h"

#include <math.h>

#include "base/json.h"
#include "base/text.h"
#include "model/match.h"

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

tenfold_status best_of_starts(run *r, const section *outer, const route *way, int64_t count, multistart *result) {
    multistart starts = {.agreement = NAN};
    TRY(pool_zeroed(outer->owner, count, sizeof(const fit *), (void *)&starts.fits));
    do {
        const fit *f = NULL;
        TRY(solve_start(r, outer, *way, starts.count, &f));
        starts.fits[starts.count++] = f;
        if (!starts.best || fit_objective(f) < fit_objective(starts.best)) starts.best = f;
    } while (starts.count < count && starts.best->stop != STOP_TARGET_ERROR);
    if (starts.count > 1 && !kind_of(&starts.best->model.size)->has_one_term)
        TRY(match_with_best(outer->owner, &starts));
    *result = starts;
    return TENFOLD_OK;
}

tenfold_status solve_by_route(run *r, const route *way, int64_t usual) {
    multistart starts;
    int64_t count = plan_starts(r->plan, usual);
    TRY(best_of_starts(r, &r->section, way, count, &starts));
    if (starts.count < 2) return TENFOLD_OK;
    TRY(json_put(r->summary, "starts", json_array()));
    for (int64_t start = 0; start < starts.count; start++) {
        const fit *f = starts.fits[start];
        json_t *row = json_pack("{sIsosI}", "start", (json_int_t)start, "relative_error", json_of_real(f->error),
                                "iterations", (json_int_t)f->history.count);
        TRY(json_push(json_object_get(r->summary, "starts"), row));
        if (r->problem.misfit)
            TRY(json_put(row, "deviance", json_of_real(misfit_for_user(r->problem.misfit, f->deviance))));
        if (starts.matches) TRY(json_put(row, "match_score", json_of_real(starts.matches[start])));
    }
    return starts.matches ? json_put(r->summary, "agreement", json_of_real(starts.agreement)) : TENFOLD_OK;
}
