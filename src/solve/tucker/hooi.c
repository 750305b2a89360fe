#include "solve/tucker/hooi.h"

#include <math.h>

#include "solve/filling.h"
#include "solve/tucker/start.h"

static tenfold_status begin(fit *f, const shelf *on) {
    (void)on;
    const hooi_settings *settings = f->settings;
    if (!settings->tree_is_ready) tucker_use_tree(f->run, &f->model);
    return TENFOLD_OK;
}

static tenfold_status step(fit *f) {
    const hooi_settings *settings = f->settings;
    const run *r = f->run;
    int order = f->model.layout.order;
    sweep_report report;
    TRY(tucker_sweep(r, &f->model, settings->kind, &report));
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
    if (!r->data.mask && !isnan(report.last_gain) && sweep_has_settled(&report, order, r->rules.tol))
        f->earlier_objective = hypot(f->error, sqrt(fabs(report.last_gain)) / r->data.norm);
    return TENFOLD_OK;
}

static const method hooi = {.name = "hooi", .begin = begin, .step = step};

static tenfold_status create_settings(const run *r, const shelf *on, hooi_settings **settings) {
    TRY(POOL_NEW(on->owner, 1, settings));
    (*settings)->kind = option_is(r->options, "method", "hooi") ? EXACT_SWEEP : SUBSPACE_SWEEP;
    return TENFOLD_OK;
}

tenfold_status hooi_solve_start(run *r, const shelf *on, int64_t start, const void *ranks, const fit **result) {
    hooi_settings *settings = NULL;
    model *m = NULL;
    TRY(create_settings(r, on, &settings));
    TRY(POOL_NEW(on->owner, 1, &m));
    TRY(tucker_create(on->owner, r, ranks, m));
    if (!fit_is_saved(on)) TRY(hooi_make_start(r, on, start, m, settings));
    return iterate_filling(r, on, &hooi, settings, m, result);
}

tenfold_status hooi_polish(run *r, const shelf *on, const model *m) {
    hooi_settings *settings = NULL;
    model copy;
    TRY(create_settings(r, on, &settings));
    TRY(model_clone(on->owner, m, &copy));
    return iterate(r, on, &hooi, settings, &copy, NULL);
}
