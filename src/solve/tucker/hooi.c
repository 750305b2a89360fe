#include "solve/tucker/hooi.h"

#include <math.h>

#include "solve/subspace/sweep.h"

static tenfold_status begin(fit *f, const section *on) {
    (void)on;
    if (!f->run->factors_are_in_use) tucker_use_factors(f->run, &f->model);
    f->run->factors_are_in_use = false;
    return TENFOLD_OK;
}

static tenfold_status sweep(fit *f) {
    const run *r = f->run;
    int order = f->model.layout.order;
    sweep_report report;
    TRY(tucker_sweep(r, &f->model, f->method == &exact_hooi ? EXACT_SWEEP : SUBSPACE_SWEEP, &report));
    TRY(fit_estimate(f, (overlap){report.squares, report.squares, report.squares}));

    double movement = 0;
    double columns = 0;
    for (int n = 0; n < order; n++) {
        movement += report.movement[n];
        columns += (double)f->model.size.ranks[n];
    }
    f->change = sqrt(movement / columns);
    /* Once the factors have all but stopped turning, the last update's gain stands for that of the next sweep, which
     * need not be made just to see that it gains nothing. */
    if (!r->data->missing && !isnan(report.last_gain) && sweep_has_settled(&report, order, r->rules.tol))
        f->earlier_objective = hypot(f->error, sqrt(fabs(report.last_gain)) / r->data->norm);
    return TENFOLD_OK;
}

const method exact_hooi = {"hooi", begin, sweep, .refresh = tucker_refresh};
const method subspace_hooi = {"hooi", begin, sweep, .refresh = tucker_refresh};
