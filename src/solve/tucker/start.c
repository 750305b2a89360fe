#include "solve/tucker/start.h"

#include "dist/collectives.h"
#include "solve/btd/methods.h"
#include "solve/missing/guess.h"
#include "solve/search/search.h"
#include "solve/subspace/sweep.h"
#include "solve/tucker/hooi.h"
#include "solve/tucker/hosvd.h"
#include "solve/tucker/nonneg.h"
#include "solve/tucker/sketch.h"

static tenfold_status start_directly(run *r, const section *outer, const model *m) {
    SCOPED_POOL(scratch);
    section on = section_within(outer, "direct", &scratch);
    truncation goal = {.ranks = m->size.ranks};
    model direct;
    double spent = 0;
    TRY(r->plan->init == INIT_SVD || r->data->sparse ? tucker_hosvd(&scratch, r, &on, &goal, &direct)
                                                     : tucker_sthosvd(&scratch, r, &on, &goal, &direct, &spent));
    model_copy(m, &direct);
    return TENFOLD_OK;
}

bool hooi_ample_ranks(tenfold_dtype type, int order, const int64_t *shape, const int64_t *ranks, int64_t *ample) {
    bool is_small = search_is_small(type, order, shape, 0);
    for (int64_t spare = 32; spare >= 16; spare -= 8) {
        for (int n = 0; n < order; n++) ample[n] = min64(shape[n], ranks[n] + spare);
        if (is_small ? !core_is_large(order, ample) : sketch_is_worth_trying(order, shape, ample)) return true;
    }
    return false;
}

/* Further attempts count downwards, apart from --starts. */
static tenfold_status start_at_random(run *r, const route *way, int64_t attempt, const model *m) {
    TRY(tucker_randomise(m, run_key(r, "start", way->number - attempt)));
    return tucker_project(r, m);
}

static tenfold_status start_on_core(run *small, const route *way, int64_t attempt, const model *m) {
    return attempt == 0 ? start_directly(small, &small->section, m) : start_at_random(small, way, attempt, m);
}

static tenfold_status prepare(run *r, const route *way, const model *m) {
    (void)way;
    return r->plan->is_constrained ? tucker_make_nonneg(r, m) : model_normalise(m, (form_limits){0});
}

static tenfold_status start_from_sketch(run *r, const route *way, const model *m) {
    sweep_report report;
    TRY(tucker_randomise(m, run_key(r, "start", way->number)));
    r->factors_are_in_use = true;
    return tucker_sweep(r, m, SKETCH_SWEEP, &report);
}

/* A sketch weighs the tensor's directions at random and may miss one, which sweeps do not bring back. If the core's
 * weakest slice, the last of mode 0, is larger than the whole error, no missed direction can be stronger than one
 * that was kept. */
static tenfold_status judge_sketch(const run *r, const model *m, double *is_doubtful) {
    matrix core = block_as_row(m->cores);
    int64_t slice = core.columns / m->size.ranks[0];
    double total = r->data->norm * r->data->norm;
    double weakest = matrix_squares(matrix_columns(core, core.columns - slice, slice));
    *is_doubtful = !(weakest + 16 * dtype_epsilon(m->type) * total >= total - matrix_squares(core));
    return team_share(r->team, sizeof *is_doubtful, is_doubtful);
}

/* A sketch saves the Gram matrix of the whole tensor, which a small tensor does not repay. The guess at the gaps is a
 * better start than a sketch. */
static tenfold_status start_freely(run *r, const section *on, route *way, const model *m) {
    SCOPED_POOL(scratch);
    const layout *whole = &m->layout;
    section own = section_within(on, "ample", &scratch);
    int64_t ample[MAX_ORDER];
    double *is_doubtful = NULL;
    TRY(POOL_NEW(on->owner, 1, &is_doubtful));
    *is_doubtful = r->data->missing || search_is_small(m->type, whole->order, whole->shape, 0);
    TRY(keep_numbers(on, "is_doubtful", 1, is_doubtful));
    if (*is_doubtful == 0) {
        TRY(start_from_sketch(r, way, m));
        TRY(judge_sketch(r, m, is_doubtful));
    }
    if (*is_doubtful == 0) return TENFOLD_OK;
    r->factors_are_in_use = false;
    data_release_cache(r->data);
    if (!hooi_ample_ranks(m->type, whole->order, whole->shape, m->size.ranks, ample)) return start_directly(r, on, m);
    TRY(compress(r, &own, ample, &way->compressed));
    return search(r, &own, way, m, NULL);
}

/* A sparse tensor's singular vectors cost many passes, and leave out what fills its gaps. */
static tenfold_status start_on_list(run *r, const route *way, const model *m) {
    sweep_report report;
    TRY(start_from_sketch(r, way, m));
    return tucker_sweep(r, m, ROUGH_SWEEP, &report);
}

static tenfold_status make_start(run *r, const section *on, route *way, const model *m) {
    bool is_auto = way->polish != &exact_hooi;
    TRY(guess_gaps(r, m->size.ranks));
    if (r->data->sparse && way->number == 0 && r->plan->init == INIT_AUTO && (is_auto || r->data->missing))
        return start_on_list(r, way, m);
    if (way->number > 0 || r->plan->init == INIT_RANDOM)
        return is_auto ? start_from_sketch(r, way, m) : start_at_random(r, way, 0, m);
    bool is_free = is_auto && r->plan->init == INIT_AUTO;
    return is_free && !m->core_layout ? start_freely(r, on, way, m) : start_directly(r, on, m);
}

static tenfold_status make_nonneg_start(run *r, const section *on, route *way, const model *m) {
    TRY(make_start(r, on, way, m));
    r->factors_are_in_use = false;
    return tucker_make_nonneg(r, m);
}

route tucker_route(const run *r, const model_size *size) {
    const method *hooi = r->plan->method == METHOD_HOOI ? &exact_hooi : &subspace_hooi;
    const method *unconstrained = filling_is_too_slow(r) ? &btd_gauss_newton : hooi;
    return (route){.size = *size,
                   .polish = r->plan->is_constrained ? &tucker_nonneg_als : unconstrained,
                   .prepare = prepare,
                   .make_start = r->plan->is_constrained ? make_nonneg_start : make_start,
                   .start_on_core = start_on_core,
                   .start_at_random = start_at_random,
                   .planned = 1,
                   .is_open = true,
                   .sweep = &subspace_hooi,
                   .refine = &subspace_hooi};
}
