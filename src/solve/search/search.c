#include "solve/search/search.h"

#include <math.h>

#include "solve/search/parallel.h"

/* A stage may cost what so many sweeps over the tensor do: fewer if recompression follows. All the processes wait for
 * it, hence the limit in seconds. */
enum { BUDGET_SWEEPS = 100, SWEEPS_BEFORE_RECOMPRESSION = 40, MOST_SECONDS = 20 };

static double sweep_work(tenfold_dtype type, double entries, int64_t width) {
    const double passes = 1.5;
    return passes * work_of_pass(type, entries, (double)width);
}

/* Half a second must buy a few attempts. */
bool search_is_small(tenfold_dtype type, int order, const int64_t *shape, int64_t width) {
    enum { SWEEPS_OF_A_FEW_ATTEMPTS = 200 };
    return SWEEPS_OF_A_FEW_ATTEMPTS * sweep_work(type, shape_places(order, shape), width) <= WORK_PER_SECOND / 2;
}

static int64_t width_of(const model *m) {
    int64_t width = 0;
    for (int n = 0; n < m->layout.order; n++) width = max64(width, m->factors[n].local.columns);
    return width;
}

/* The stages of a small problem share a second. */
static double budget_for(const dataset *data, const route *way, const model *m, int stages) {
    double sweeps = (way->recompresses ? SWEEPS_BEFORE_RECOMPRESSION : BUDGET_SWEEPS) *
                    sweep_work(m->type, data_pass_entries(data), width_of(m));
    return fmin(fmax(sweeps, WORK_PER_SECOND / stages), MOST_SECONDS * WORK_PER_SECOND);
}

/* Estimates the squared error that white noise alone would leave in the core, from what the compression left out. It
 * is 0 if too little was left out to judge by, or most places are not stored. The spare columns have been fitted to
 * noise, so each holds about as much of it as its mode has entries. Filled gaps lower the noise outside the core and
 * raise it inside, hence the division. */
static double noise_in_core(const dataset *data, const compression *c, const model *m) {
    const double least_outside = 0.125;
    const layout *whole = &data->layout;
    const int64_t *ranks = c->core.layout.shape;
    double inside = (double)size_product(whole->order, ranks);
    double outside = layout_places(whole) - inside;
    if (outside < least_outside * inside || !data->traits.has_slabs) return 0;
    for (int n = 0; n < whole->order; n++)
        inside += (double)(max64(0, ranks[n] - m->factors[n].local.columns) * whole->shape[n]);
    return c->outside * inside / outside / pow(data_observed_share(data), 2);
}

/* The attempts work on a dense copy, which must not cost far more than a list does. */
static bool may_search_tensor(const run *r, const route *way, const model *m) {
    return way->is_open && 2 * data_pass_entries(r->problem.data) >= layout_places(&m->layout) &&
           search_is_small(m->type, m->layout.order, m->layout.shape, width_of(m));
}

/* Tucker's compression has so many columns to spare that it loses nothing of use. */
static bool has_second_stage(const run *r, const route *way, const model *m) {
    const layout *whole = &m->layout;
    bool loses_detail = box_size(&way->compressed->core.local.box) < size_product(whole->order, whole->shape) &&
                        !kind_of(&m->size)->has_one_term;
    const dataset *data = r->problem.data;
    bool is_penalised = r->plan->is_constrained || r->plan->ridge > 0;
    return may_search_tensor(r, way, m) &&
           (data->missing || (data->traits.has_slabs && (loses_detail || is_penalised)));
}

static tenfold_status run_second_stage(stage *s, const section *on, const model *m) {
    SCOPED_POOL(scratch);
    const run *r = s->outer;
    section own = section_within(on, "whole", &scratch);
    model best;
    model *centre = NULL;
    s->is_on_core = false;
    s->problem = r->problem;
    TRY(dataset_gather(&scratch, r->problem.data, attempts_use_this_process(s), &s->problem.data));
    const dataset *whole = s->problem.data;
    if (r->problem.prior.centre) {
        TRY(POOL_NEW(&scratch, 1, &centre));
        TRY(model_move(&scratch, r->problem.prior.centre, NULL, whole->type, &whole->layout, centre));
        s->problem.prior.centre = centre;
    }
    TRY(model_move(own.owner, m, NULL, whole->type, &whole->layout, &best));
    return attempts_run_in_parallel(s, &own, &best, m, NULL);
}

tenfold_status search_from(run *r, const section *on, const route *way, const model *m) {
    stage s = {r, way, .budget = budget_for(r->problem.data, way, m, 2)};
    return may_search_tensor(r, way, m) ? run_second_stage(&s, on, m) : TENFOLD_OK;
}

tenfold_status search(run *r, const section *on, const route *way, const model *m, bool *leaves_signal) {
    const double clear_signal = 5; /* in units of the noise */
    SCOPED_POOL(scratch);
    const compression *c = way->compressed;
    section on_core = section_within(on, "core", &scratch);
    int stages = 1 + has_second_stage(r, way, m);
    stage s = {r,
               way,
               true,
               .budget = budget_for(r->problem.data, way, m, stages),
               .noise = noise_in_core(r->problem.data, c, m),
               .left_out = c->outside};
    model best;
    progress found;
    TRY(dataset_of_tensor(&scratch, &c->core, &s.problem.data));
    TRY(model_create(on_core.owner, &m->size, c->core.local.type, &c->core.layout, &best));
    TRY(attempts_run_in_parallel(&s, &on_core, &best, m, &found));
    if (leaves_signal) *leaves_signal = found.verdict != CONCLUSIVE && found.squares > clear_signal * s.noise;
    s.outside = c->outside;
    return stages == 2 ? run_second_stage(&s, on, m) : TENFOLD_OK;
}
