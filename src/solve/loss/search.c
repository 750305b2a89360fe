#include "solve/loss/search.h"

#include <math.h>
#include <stdlib.h>

#include "solve/driver/iterate.h"
#include "solve/loss/start.h"
#include "solve/loss/sweep.h"

#define KNOB(name, usual) (getenv(name) ? atof(getenv(name)) : (usual))

enum { TALLY_LENGTH = 5, MOST_ATTEMPTS = 64 };

typedef union tally {
    struct {
        double attempts, sweeps;
        double objective, error; /* of the best */
        double repeats;          /* of that minimum */
    };
    double numbers[TALLY_LENGTH];
} tally;

static double budget_of_sweeps(const run *r, const model *m) {
    double sweep = m->layout.order * work_of_pass(m->type, misfit_pass_entries(r->problem.misfit),
                                                  2 * (double)m->factors[0].local.columns);
    return KNOB("BUDGET", fmax(60, 8 * WORK_PER_SECOND / sweep));
}

static bool is_over(const run *r, const tally *so_far, double budget) {
    enum { ENOUGH_REPEATS = 4 };
    if (so_far->attempts == 0) return false;
    return so_far->sweeps >= budget || so_far->repeats >= KNOB("REPEATS", ENOUGH_REPEATS) ||
           so_far->attempts >= MOST_ATTEMPTS ||
           so_far->error <= fmax(r->rules.target_error, 100 * dtype_epsilon(r->problem.data->type));
}

static tenfold_status make_attempt(run *r, const section *on, tally *so_far, const model *best) {
    const stop_rules rough_fit = {(int64_t)KNOB("ITERS", 60), .tol = KNOB("TOL", 5e-5)};
    const double same = KNOB("SAME", 2e-4);
    SCOPED_POOL(scratch);
    int64_t number = (int64_t)so_far->attempts;
    int64_t fresh = (int64_t)KNOB("FRESH", 3);
    section own = section_within(on, numbered_text("attempt", number).text, &scratch);
    run preparing = run_preparing(r, r->problem, rough_fit);
    random_key key = run_key(r, "attempt", number);
    const fit *f = NULL;
    model trial;
    preparing.section.owner = own.owner;
    TRY(model_clone(own.owner, best, &trial));
    if (number > 0 && !fit_is_saved(&own))
        TRY(number < fresh ? loss_start_random(r, key, &trial) : loss_start_replacing(r, key, number - fresh, &trial));
    TRY(iterate(&preparing, &own, KNOB("ROUGH", 1) ? &rough_loss_als : &extrapolated_loss_als, start_at(&trial), &f));
    section_forget(&own);
    if (getenv("SEARCH"))
        fprintf(stderr, "attempt %ld: %ld sweeps, D %.8g obj %.8g\n", number, f->history.count, f->deviance,
                f->objective);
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
    section_forget(&on);
    return TENFOLD_OK;
}
