#include "solve/tucker/start.h"

#include "dist/collectives.h"
#include "solve/driver/solver.h"
#include "solve/missing/guess.h"
#include "solve/search/search.h"
#include "solve/subspace/sweep.h"
#include "solve/tucker/hooi.h"
#include "solve/tucker/hosvd.h"
#include "solve/tucker/sketch.h"

static tenfold_status start_directly(run *r, const section *outer, const model *m) {
    SCOPED_POOL(scratch);
    section on = section_within(outer, "direct", &scratch);
    truncation goal = {.ranks = m->size.ranks};
    model direct;
    double spent = 0;
    const method *how =
        r->plan->init == INIT_SVD || !r->problem.data->traits.has_slabs ? &tucker_hosvd : &tucker_sthosvd;
    TRY(how->direct(&scratch, r, &on, &goal, &direct, &spent));
    model_copy(m, &direct);
    return TENFOLD_OK;
}

bool hooi_oversampled_ranks(tenfold_dtype type, int order, const int64_t *shape, const int64_t *ranks,
                            int64_t *oversampled) {
    enum { MOST_SPARE = 32, LEAST_SPARE = 16, SPARE_STEP = 8 };
    bool is_small = search_is_small(type, order, shape, 0);
    for (int64_t spare = MOST_SPARE; spare >= LEAST_SPARE; spare -= SPARE_STEP) {
        for (int n = 0; n < order; n++) oversampled[n] = min64(shape[n], ranks[n] + spare);
        if (is_small ? !core_is_large(order, oversampled) : sketch_is_worth_trying(order, shape, oversampled))
            return true;
    }
    return false;
}

/* Further attempts count downwards, apart from --starts. */
static tenfold_status start_at_random(run *r, const route *way, int64_t attempt, const model *m) {
    TRY(tucker_randomise(m, run_key(r, "start", way->number - attempt)));
    return tucker_project(r->problem.data, m);
}

static tenfold_status start_on_core(run *small, const route *way, int64_t attempt, const model *m) {
    return attempt == 0 ? start_directly(small, &small->section, m) : start_at_random(small, way, attempt, m);
}

static tenfold_status start_from_sketch(run *r, const route *way, starting_point *start) {
    sweep_report report;
    TRY(tucker_randomise(&start->model, run_key(r, "start", way->number)));
    start->is_contracted = true;
    return tucker_sweep(r->problem.data, &start->model, SKETCH_SWEEP, &report);
}

/* A sketch weighs the tensor's directions at random and may miss one, which sweeps do not bring back. If the core's
 * weakest slice, the last of mode 0, is larger than the whole error, no missed direction can be stronger than one
 * that was kept. */
static tenfold_status judge_sketch(const run *r, const model *m, double *is_doubtful) {
    enum { ROUNDINGS = 16 };
    matrix core = block_as_row(m->cores);
    int64_t slice = core.columns / m->size.ranks[0];
    double total = r->problem.data->norm * r->problem.data->norm;
    double weakest = matrix_squares(matrix_columns(core, core.columns - slice, slice));
    *is_doubtful = !(weakest + ROUNDINGS * dtype_epsilon(m->type) * total >= total - matrix_squares(core));
    return team_share(r->team, sizeof *is_doubtful, is_doubtful);
}

/* A sketch saves the Gram matrix of the whole tensor, which a small tensor does not repay. The guess at the gaps is a
 * better start than a sketch. */
static tenfold_status start_freely(run *r, const section *on, route *way, starting_point *start) {
    SCOPED_POOL(scratch);
    const model *m = &start->model;
    const layout *whole = &m->layout;
    section own = section_within(on, "ample", &scratch);
    int64_t oversampled[MAX_ORDER];
    double *is_doubtful = NULL;
    TRY(POOL_NEW(on->owner, 1, &is_doubtful));
    *is_doubtful = r->problem.data->missing || search_is_small(m->type, whole->order, whole->shape, 0);
    TRY(keep_numbers(on, "is_doubtful", 1, is_doubtful));
    if (*is_doubtful == 0) {
        TRY(start_from_sketch(r, way, start));
        TRY(judge_sketch(r, m, is_doubtful));
    }
    if (*is_doubtful == 0) return TENFOLD_OK;
    start->is_contracted = false;
    data_release_cache(r->problem.data);
    if (!hooi_oversampled_ranks(m->type, whole->order, whole->shape, m->size.ranks, oversampled))
        return start_directly(r, on, m);
    start->has_filled_gaps = false;
    TRY(compress(r, &own, oversampled, &way->compressed));
    return search(r, &own, way, m, NULL);
}

/* A list's singular vectors would leave out what fills its gaps, which is of low rank and so suits a sketch. */
static tenfold_status start_on_filled_list(run *r, const section *on, const route *way, starting_point *start) {
    sweep_report report;
    TRY(start_from_sketch(r, way, start));
    TRY(tucker_sweep(r->problem.data, &start->model, SUBSPACE_SWEEP, &report));
    if (!r->plan->is_auto) return TENFOLD_OK;
    *start = start_at(&start->model);
    return search_from(r, on, way, &start->model);
}

static tenfold_status start_without_constraints(run *r, const section *on, route *way, starting_point *start) {
    const plan *job = r->plan;
    const dataset *data = r->problem.data;
    const model *m = &start->model;
    TRY(guess_gaps(r, m->size.ranks));
    start->has_filled_gaps = true;
    if (!data->traits.has_slabs && data->missing && way->number == 0 && job->init != INIT_RANDOM)
        return start_on_filled_list(r, on, way, start);
    if (way->number > 0 || job->init == INIT_RANDOM)
        return job->is_auto ? start_from_sketch(r, way, start) : start_at_random(r, way, 0, m);
    /* A sketch misses a list's components, which are mostly local. */
    bool is_free = data->traits.has_slabs && job->is_auto && job->init == INIT_AUTO;
    return is_free && !m->core_layout ? start_freely(r, on, way, start) : start_directly(r, on, m);
}

static tenfold_status make_start(run *r, const section *on, route *way, starting_point *start) {
    TRY(start_without_constraints(r, on, way, start));
    if (!r->plan->is_constrained) return TENFOLD_OK;
    start->is_contracted = false;
    return way->polish->prepare(r, &start->model);
}

tenfold_status tucker_route(const run *r, route *result) {
    *result = (route){.size = r->plan->size,
                      .make_start = make_start,
                      .start_on_core = start_on_core,
                      .start_at_random = start_at_random,
                      .planned = 1,
                      .is_open = true,
                      .sweep = &subspace_hooi,
                      .refine = &subspace_hooi};
    return run_choose_method(r, &result->polish);
}
