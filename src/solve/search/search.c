#include "solve/search/search.h"

#include <math.h>

#include "solve/search/schedule.h"

static double sweep_work(tenfold_dtype type, double entries, int64_t width) {
    return 1.5 * work_of_pass(type, entries, (double)width);
}

/* Half a second must buy a few attempts. */
bool search_is_small(tenfold_dtype type, int order, const int64_t *shape, int64_t width) {
    return 200 * sweep_work(type, shape_places(order, shape), width) <= WORK_PER_SECOND / 2;
}

static int64_t width_of(const model *m) {
    int64_t width = 0;
    for (int n = 0; n < m->layout.order; n++) width = max64(width, m->factors[n].local.columns);
    return width;
}

/* A stage may cost what 40 or 100 sweeps over the tensor do, but no more than 20 seconds, for which all processes wait.
 * The stages of a small problem share a second. */
static double budget_for(const dataset *data, const route *way, const model *m, int stages) {
    double sweeps = (way->recompresses ? 40 : 100) * sweep_work(m->type, data_pass_entries(data), width_of(m));
    return fmin(fmax(sweeps, WORK_PER_SECOND / stages), 20 * WORK_PER_SECOND);
}

/* Estimates the squared error that white noise alone would leave in the core, from what the compression left out. It
 * is 0 if too little was left out to judge by, or the tensor is sparse. The spare columns have been fitted to noise,
 * so each holds about as much of it as its mode has entries. Filled gaps lower the noise outside the core and raise
 * it inside, hence the division. */
static double noise_in_core(const dataset *data, const compression *c, const model *m) {
    const layout *whole = &data->layout;
    const int64_t *ranks = c->core.layout.shape;
    double inside = (double)size_product(whole->order, ranks);
    double outside = layout_places(whole) - inside;
    if (outside < inside / 8 || data->sparse) return 0;
    for (int n = 0; n < whole->order; n++)
        inside += (double)(max64(0, ranks[n] - m->factors[n].local.columns) * whole->shape[n]);
    return c->outside * inside / outside / pow(data_observed_share(data), 2);
}

/* Tucker's compression has so many columns to spare that it loses nothing of use. */
static bool has_second_stage(const run *r, const route *way, const model *m) {
    const layout *whole = &m->layout;
    bool loses_detail = box_size(&way->compressed->core.local.box) < size_product(whole->order, whole->shape) &&
                        m->size.kind != TENFOLD_TUCKER;
    return way->is_open && !r->data->sparse && search_is_small(m->type, whole->order, whole->shape, width_of(m)) &&
           (loses_detail || r->data->missing || r->plan->is_constrained);
}

tenfold_status search(run *r, const section *on, const route *way, const model *m, bool *leaves_signal) {
    SCOPED_POOL(scratch);
    const compression *c = way->compressed;
    section on_core = section_within(on, "core", &scratch);
    section on_whole = section_within(on, "whole", &scratch);
    int stages = 1 + has_second_stage(r, way, m);
    stage s = {r, way, true, .budget = budget_for(r->data, way, m, stages), .noise = noise_in_core(r->data, c, m)};
    model best;
    progress found;
    TRY(dataset_of_tensor(&scratch, &c->core, &s.data));
    TRY(model_create(on_core.owner, &m->size, c->core.local.type, &c->core.layout, &best));
    TRY(schedule_attempts(&s, &on_core, &best, m, &found));
    if (leaves_signal) *leaves_signal = found.is_conclusive == 0 && found.squares > 5 * s.noise;
    if (stages == 1) return TENFOLD_OK;
    s.is_on_core = false;
    s.outside = c->outside;
    TRY(dataset_gather(&scratch, r->data, schedule_uses_this_process(&s), &s.data));
    TRY(model_move(on_whole.owner, m, NULL, s.data->type, &s.data->layout, &best));
    return schedule_attempts(&s, &on_whole, &best, m, NULL);
}
