#include "solve/driver/route.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "model/match.h"

static tenfold_status match_with_best(pool *owner, contest *starts) {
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
    bool is_given = number == 0 && r->start;
    bool is_raw = way.takes_start_raw && r->start_history.count == 0;
    model *m = NULL;
    way.number = number;
    TRY(POOL_NEW(on.owner, 1, &m));
    TRY(model_create(on.owner, &way.size, r->data->type, &r->data->layout, m));
    if (is_given) model_copy(m, r->start);
    if (is_given && !is_raw) TRY(way.prepare(r, &way, m));
    if (!is_given && !fit_is_saved(&on)) TRY(way.make_start(r, &on, &way, m));
    return iterate(r, &on, way.polish, way.settings, m, result);
}

tenfold_status best_of_starts(run *r, const section *outer, const route *way, int64_t count, contest *result) {
    contest starts = {.agreement = NAN};
    TRY(pool_zeroed(outer->owner, count, sizeof(const fit *), (void *)&starts.fits));
    do {
        const fit *f = NULL;
        TRY(solve_start(r, outer, *way, starts.count, &f));
        starts.fits[starts.count++] = f;
        if (!starts.best || fit_objective(f) < fit_objective(starts.best)) starts.best = f;
    } while (starts.count < count && strcmp(starts.best->stop, "target_error") != 0);
    if (starts.count > 1 && starts.best->model.size.kind != TENFOLD_TUCKER) TRY(match_with_best(outer->owner, &starts));
    *result = starts;
    return TENFOLD_OK;
}

tenfold_status solve_by_route(run *r, const route *way, int64_t usual) {
    contest starts;
    int64_t count = plan_starts(r->plan, usual);
    TRY(best_of_starts(r, &r->section, way, count, &starts));
    if (starts.count < 2) return TENFOLD_OK;
    TRY(json_put(r->summary, "starts", json_array()));
    for (int64_t start = 0; start < starts.count; start++) {
        const fit *f = starts.fits[start];
        json_t *row = json_pack("{sIsosI}", "start", (json_int_t)start, "relative_error", json_of_real(f->error),
                                "iterations", (json_int_t)f->history.count);
        TRY(json_push(json_object_get(r->summary, "starts"), row));
        if (starts.matches) TRY(json_put(row, "match_score", json_of_real(starts.matches[start])));
    }
    return starts.matches ? json_put(r->summary, "agreement", json_of_real(starts.agreement)) : TENFOLD_OK;
}
