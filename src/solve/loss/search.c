#include "solve/loss/search.h"

#include <math.h>

#include "solve/driver/iterate.h"
#include "solve/loss/start.h"
#include "solve/loss/sweep.h"

enum { TALLY_LENGTH = 5, MOST_ATTEMPTS = 64, ROUGH_SWEEPS = 60 };
enum { FRESH_ATTEMPTS = 2 }; /* from random starts. Each later one changes a term of the best */

typedef union tally {
    struct {
        double attempts, sweeps;
        double objective, error; /* of the best */
        double repeats;          /* of that minimum */
    };
    double numbers[TALLY_LENGTH];
} tally;

/* A few seconds' work, and at least one rough fit. On the flights and the bike trips, the best minimum came within it.
 */
static double budget_of_sweeps(const run *r, const model *m) {
    const double seconds = 8;
    double sweep = m->layout.order * work_of_pass(m->type, misfit_pass_entries(r->problem.misfit),
                                                  2 * (double)m->factors[0].local.columns);
    return fmax(ROUGH_SWEEPS, seconds * WORK_PER_SECOND / sweep);
}

static bool is_over(const run *r, const tally *so_far, double budget) {
    enum { ENOUGH_REPEATS = 4, EXACT_ROUNDINGS = 100 };
    if (so_far->attempts == 0) return false;
    return so_far->sweeps >= budget || so_far->repeats >= ENOUGH_REPEATS || so_far->attempts >= MOST_ATTEMPTS ||
           so_far->error <= fmax(r->rules.target_error, EXACT_ROUNDINGS * dtype_epsilon(r->problem.data->type));
}

static tenfold_status make_attempt(run *r, const section *on, tally *so_far, const model *best) {
    static const stop_rules rough_fit = {ROUGH_SWEEPS, .tol = 2e-4};
    double same = rough_fit.tol;
    SCOPED_POOL(scratch);
    int64_t number = (int64_t)so_far->attempts;
    section own = section_within(on, numbered_text("attempt", number).text, &scratch);
    run preparing = run_preparing(r, r->problem, rough_fit);
    random_key key = run_key(r, "attempt", number);
    const fit *f = NULL;
    model trial;
    preparing.section.owner = own.owner;
    TRY(model_clone(own.owner, best, &trial));
    if (number > 0 && !fit_is_saved(&own))
        TRY(number < FRESH_ATTEMPTS ? loss_start_random(r, key, &trial)
                                    : loss_start_replacing(r, key, number - FRESH_ATTEMPTS, &trial));
    TRY(iterate(&preparing, &own, &rough_loss_als, start_at(&trial), &f));
    section_forget(&own);
    if (f->objective < (1 - same) * so_far->objective) so_far->repeats = 0;
    if (f->objective < (1 + same) * so_far->objective) so_far->repeats++;
    so_far->attempts++;
    so_far->sweeps += (double)f->history.count + 1;
    if (!(f->objective < so_far->objective)) return TENFOLD_OK;
    so_far->objective = f->objective;
    so_far->error = f->error;
    model_copy(best, &trial);
    return TENFOLD_OK;
}

tenfold_status loss_search(run *r, const section *outer, const model *m) {
    section on = section_within(outer, "search", NULL);
    tally *so_far = NULL;
    TRY(POOL_NEW(on.owner, 1, &so_far));
    so_far->objective = INFINITY;
    TRY(keep_numbers(&on, "tally", TALLY_LENGTH, so_far->numbers));
    TRY(keep_model(&on, "best", m));
    while (!is_over(r, so_far, budget_of_sweeps(r, m))) {
        if (so_far->attempts > 0) TRY(run_set_provisional(r, m));
        TRY(make_attempt(r, &on, so_far, m));
    }
    return TENFOLD_OK;
}
