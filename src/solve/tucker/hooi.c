/* Higher-order orthogonal iteration: the sweeps of subspace/sweep.c, each of which raises ‖G‖² = ‖X‖² − ‖X − model‖².
 */
#include "solve/tucker/hooi.h"

#include <float.h>
#include <math.h>

#include "solve/subspace/cost.h"
#include "solve/subspace/sweep.h"

static tenfold_status begin(fit *f, const section *on) {
    (void)on;
    return f->start.is_contracted ? TENFOLD_OK : tucker_refresh(f);
}

/* The gain is a difference of squares in double precision, of a projection that was rounded to the data's type. */
static double gain_beyond_rounding(const sweep_report *report, tenfold_dtype type) {
    enum { ROUNDINGS = 16 };
    double rounding = ROUNDINGS * DBL_EPSILON + pow(ROUNDINGS * dtype_epsilon(type), 2);
    return fmax(0, fabs(report->last_gain) - rounding * report->squares);
}

static tenfold_status sweep(fit *f, sweep_kind kind) {
    int order = f->model.layout.order;
    sweep_report report;
    TRY(tucker_sweep(f->data, &f->model, kind, &report));
    if (f->prior.ridge > 0) model_scale(&f->model, 1 / (1 + f->prior.ridge));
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
    if (!f->data->missing && f->prior.ridge == 0 && !isnan(report.last_gain) &&
        sweep_has_settled(&report, order, f->run->rules.tol))
        f->earlier_objective = hypot(f->error, sqrt(gain_beyond_rounding(&report, f->model.type)) / f->data->norm);
    return TENFOLD_OK;
}

static tenfold_status sweep_exactly(fit *f) {
    return sweep(f, EXACT_SWEEP);
}

static tenfold_status sweep_in_subspaces(fit *f) {
    return sweep(f, SUBSPACE_SWEEP);
}

static method_cost exact_cost(const job_share *share, const plan *job, const model_size *size) {
    (void)job;
    return (method_cost){.iteration = tucker_sweep_cost(share, size, true)};
}

static method_cost subspace_cost(const job_share *share, const plan *job, const model_size *size) {
    return (method_cost){.iteration = tucker_sweep_cost(share, size, has_large_core(size, job->order))};
}

const method exact_hooi = {
    "hooi", TAKES_GAPS, exact_cost, prepare_normal_form, .begin = begin, sweep_exactly, .refresh = tucker_refresh};
const method subspace_hooi = {"hooi",
                              TAKES_GAPS,
                              subspace_cost,
                              prepare_normal_form,
                              .begin = begin,
                              sweep_in_subspaces,
                              .refresh = tucker_refresh};
