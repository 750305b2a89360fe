/* D = 1.345 σ keeps 95% of the efficiency of least squares on normal noise (Huber, 1964). σ comes from the residuals r
 * by an M-estimate: ρ(r) = 2 huber(r; D) − huber(r; 2D) is r² up to D and never above 2D², and its mean must be what it
 * is on normal noise. So two passes give a step toward σ, and up to a quarter of the entries may be anything. */
#include "solve/loss/threshold.h"

#include <math.h>

#include "solve/driver/iterate.h"
#include "solve/loss/sweep.h"

static const double NORMAL_MEAN = 0.479;    /* of ρ / D² */
static const double LEAST_THRESHOLD = 1e-6; /* over the entries' root mean square, for data with no noise */
static const double SETTLED = 0.05;

static tenfold_status match_residuals(misfit *of, const model *m) {
    enum { MOST_STEPS = 12 };
    double observed = data_observed(of->data);
    double least = LEAST_THRESHOLD * of->data->norm / sqrt(observed);
    double before = INFINITY;
    for (int step = 0; step < MOST_STEPS && fabs(of->loss.parameter / before - 1) > SETTLED / 2; step++) {
        misfit_totals narrow;
        misfit_totals wide;
        before = of->loss.parameter;
        TRY(misfit_measure(of, m, &narrow));
        of->loss.parameter *= 2;
        TRY(misfit_measure(of, m, &wide));
        double mean = (2 * narrow.deviance - wide.deviance) / (observed * of->mean_weight);
        of->loss.parameter = fmax(least, sqrt(fmax(0, mean) / NORMAL_MEAN));
    }
    return TENFOLD_OK;
}

enum { ROUNDS, THRESHOLD, IS_SETTLED, STATE_LENGTH };

static tenfold_status make_round(run *r, const section *on, misfit *of, double *state, const model *m) {
    static const stop_rules rough_fit = {15, .tol = 1e-3};
    SCOPED_POOL(scratch);
    section own = section_within(on, numbered_text("round", (int64_t)state[ROUNDS]).text, &scratch);
    run preparing = run_preparing(r, r->problem, rough_fit);
    model trial;
    preparing.section.owner = own.owner;
    TRY(model_clone(own.owner, m, &trial));
    if (state[ROUNDS] > 0) TRY(iterate(&preparing, &own, &extrapolated_loss_als, start_at(&trial), NULL));
    TRY(WITHOUT_POLLS(r->team, match_residuals(of, &trial)));
    section_forget(&own);
    model_copy(m, &trial);
    state[IS_SETTLED] = state[ROUNDS]++ > 0 && fabs(of->loss.parameter / state[THRESHOLD] - 1) < SETTLED;
    state[THRESHOLD] = of->loss.parameter;
    return TENFOLD_OK;
}

tenfold_status choose_threshold(run *r, const section *outer, const model *m) {
    enum { MOST_ROUNDS = 12 };
    section on = section_within(outer, "threshold", NULL);
    misfit *of = NULL;
    double *state = NULL;
    TRY(POOL_NEW(on.owner, 1, &of));
    TRY(POOL_NEW(on.owner, STATE_LENGTH, &state));
    state[THRESHOLD] = r->problem.data->norm / sqrt(data_observed(r->problem.data));
    TRY(keep_numbers(&on, "state", STATE_LENGTH, state));
    TRY(keep_model(&on, "model", m));
    *of = *r->problem.misfit;
    of->loss.parameter = state[THRESHOLD];
    r->problem.misfit = of;
    while (state[IS_SETTLED] == 0 && state[ROUNDS] < MOST_ROUNDS) TRY(make_round(r, &on, of, state, m));
    return TENFOLD_OK;
}
