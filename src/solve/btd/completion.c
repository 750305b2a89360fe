#include "solve/btd/completion.h"

#include <math.h>

#include "model/evaluate.h"
#include "solve/filling.h"
#include "solve/tucker/sweep.h"

enum { LEG_SWEEPS = 12, MOST_LEGS = 8 };
enum { LEGS, ERROR, EARLIER_ERROR, TALLY_LENGTH };

static tenfold_status begin(fit *f, const shelf *on) {
    (void)on;
    tucker_use_tree(f->run, &f->model);
    return TENFOLD_OK;
}

static tenfold_status sweep(fit *f) {
    sweep_report report;
    TRY(tucker_sweep(f->run, &f->model, SUBSPACE_SWEEP, &report));
    return fit_measure(f);
}

/* In a run of its own, since a Tucker model must not become the outer run's result. */
static tenfold_status run_leg(const run *outer, const model *m, double *error) {
    static const method subspace_iteration = {.name = "completing", .begin = begin, .step = sweep};
    SCOPED_POOL(scratch);
    run *inner = NULL;
    const fit *f = NULL;
    TRY(run_create(&scratch, &outer->data, NULL, (stop_rules){LEG_SWEEPS, .tol = 1e-3}, &inner));
    inner->tree = outer->tree;
    TRY(iterate_filling(inner, &inner->shelf, &subspace_iteration, NULL, m, &f));
    *error = f->error;
    return TENFOLD_OK;
}

static bool is_over(const double *tally) {
    return tally[LEGS] >= MOST_LEGS || tally[ERROR] < 1e-4 || tally[ERROR] > 0.9 * tally[EARLIER_ERROR];
}

tenfold_status complete_by_tucker(run *r, const shelf *on, const int64_t *ranks, double *error) {
    model *m = NULL;
    double *tally = NULL;
    double squares = 0;
    TRY(POOL_NEW(on->owner, 1, &m));
    TRY(POOL_NEW(on->owner, TALLY_LENGTH, &tally));
    tally[ERROR] = tally[EARLIER_ERROR] = INFINITY;
    TRY(tucker_create(on->owner, r, ranks, m));
    TRY(tucker_randomise(m, run_key(r, "completion", 0)));
    TRY(keep_model(on, "completion", m));
    TRY(keep_numbers(on, "completion_tally", TALLY_LENGTH, tally));
    while (!is_over(tally)) {
        tally[EARLIER_ERROR] = tally[ERROR];
        TRY(run_leg(r, m, &tally[ERROR]));
        tally[LEGS]++;
        TRY(run_pause(r, "completing"));
    }
    *error = tally[ERROR];
    return model_residual(m, &r->data, &squares); /* a resumed run has yet to fill the entries */
}
