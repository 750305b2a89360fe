#include "solve/search/rough_fits.h"

#include <math.h>

#include "base/text.h"

enum { FITS, WORK, OBJECTIVE, REPEATS, GOOD_ENOUGH, TALLY_LENGTH };

static tenfold_status make_fit(run *r, const section *on, const rough_fits *how, double *tally, const model *best) {
    const double same = 3e-4;
    SCOPED_POOL(scratch);
    int64_t number = (int64_t)tally[FITS];
    section own = section_within(on, numbered_text("attempt", number).text, &scratch);
    run preparing = run_preparing(r, r->problem, how->rules);
    const fit *f = NULL;
    model trial;
    preparing.section.owner = own.owner;
    TRY(model_clone(own.owner, best, &trial));
    if (!fit_is_saved(&own)) TRY(how->make_start(r, how->state, number, &trial, &tally[GOOD_ENOUGH]));
    TRY(iterate(&preparing, &own, how->method, start_at(&trial), &f));
    section_forget(&own);
    if (fit_objective(f) < (1 - same) * tally[OBJECTIVE]) tally[REPEATS] = 0;
    if (fit_objective(f) < (1 + same) * tally[OBJECTIVE]) tally[REPEATS]++;
    if (fit_objective(f) < tally[OBJECTIVE]) model_copy(best, &trial);
    tally[OBJECTIVE] = fmin(tally[OBJECTIVE], fit_objective(f));
    tally[FITS]++;
    tally[WORK] += (double)f->history.count * how->iteration_work;
    return TENFOLD_OK;
}

static bool has_searched_enough(const double *tally) {
    enum { MOST_FITS = 16, ENOUGH_REPEATS = 3 };
    const double seconds = 4, seconds_if_good_enough = 0.25;
    double most = WORK_PER_SECOND * (tally[OBJECTIVE] <= tally[GOOD_ENOUGH] ? seconds_if_good_enough : seconds);
    return tally[FITS] >= MOST_FITS || tally[REPEATS] >= ENOUGH_REPEATS || tally[WORK] >= most;
}

tenfold_status best_of_rough_fits(run *r, const section *outer, const rough_fits *how, const model *best) {
    section on = section_within(outer, "search", NULL);
    double *tally = NULL;
    TRY(POOL_NEW(on.owner, TALLY_LENGTH, &tally));
    tally[OBJECTIVE] = INFINITY;
    TRY(keep_numbers(&on, "tally", TALLY_LENGTH, tally));
    TRY(keep_model(&on, "best", best));
    while (!has_searched_enough(tally)) {
        if (tally[FITS] > 0) TRY(run_set_provisional(r, best));
        TRY(make_fit(r, &on, how, tally, best));
    }
    section_forget(&on);
    return TENFOLD_OK;
}
