#include "solve/tucker/start.h"

#include "dist/collectives.h"
#include "solve/compress/guess.h"
#include "solve/compress/sweep.h"
#include "solve/search.h"
#include "solve/tucker/hooi.h"
#include "solve/tucker/hosvd.h"
#include "solve/tucker/sketch.h"

const method *hooi_method(const run *r) {
    return option_is(r->options, "method", "hooi") ? &exact_hooi : &subspace_hooi;
}

static tenfold_status start_directly(run *r, const shelf *outer, const model *m) {
    SCOPED_POOL(scratch);
    shelf on = shelf_within(outer, "direct", &scratch);
    truncation goal = {.ranks = m->size.ranks};
    model direct;
    double spent = 0;
    TRY(option_is(r->options, "init", "svd") ? tucker_hosvd(&scratch, r, &on, &goal, &direct)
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

static tenfold_status randomise(run *small, const search_request *request, int64_t attempt, const model *m) {
    (void)request;
    TRY(tucker_randomise(m, run_key(small, "start", -attempt)));
    return tucker_project(small, m);
}

static tenfold_status start_on_core(run *small, const search_request *request, int64_t attempt, const model *m) {
    return attempt == 0 ? start_directly(small, &small->shelf, m) : randomise(small, request, attempt, m);
}

static tenfold_status leave_as_it_is(run *r, const void *settings, const model *m) {
    (void)r;
    (void)settings;
    (void)m;
    return TENFOLD_OK;
}

static tenfold_status start_from_search(run *r, const shelf *outer, const int64_t *ample, const model *m) {
    SCOPED_POOL(scratch);
    shelf on = shelf_within(outer, "ample", &scratch);
    compression c;
    search_request request = {&c,
                              .start = start_on_core,
                              .planned = 1,
                              .is_open = true,
                              .sweep = &subspace_hooi,
                              .refine = &subspace_hooi,
                              .prepare = leave_as_it_is,
                              .randomise = randomise,
                              .polish = r->data.mask ? &subspace_hooi : NULL};
    TRY(compress(r, &on, ample, &c));
    return search(r, &on, &request, m);
}

static tenfold_status start_at_random(run *r, int64_t start, const model *m, const void **settings) {
    sweep_report report;
    TRY(tucker_randomise(m, run_key(r, "start", start)));
    if (hooi_method(r) == &exact_hooi) return tucker_project(r, m);
    *settings = &hooi_keeps_tree;
    return tucker_sweep(r, m, SKETCH_SWEEP, &report);
}

/* A sketch weighs the tensor's components at random, and sweeps do not bring back one that all the factors lack. None
 * that it left out can beat one that it kept if its weakest slice, the last of mode 0, outweighs the whole error. */
static tenfold_status judge_sketch(const run *r, const model *m, double *is_doubtful) {
    matrix core = block_as_row(m->cores);
    int64_t slice = core.columns / m->size.ranks[0];
    double total = r->data.norm * r->data.norm;
    double weakest = matrix_squares(matrix_columns(core, core.columns - slice, slice));
    *is_doubtful = !(weakest + 16 * dtype_epsilon(m->type) * total >= total - matrix_squares(core));
    return team_share(r->team, sizeof *is_doubtful, is_doubtful);
}

/* A sketch saves the Gram matrix of the whole tensor, which a small tensor does not repay. The guess at the gaps is a
 * better start than a sketch. */
static tenfold_status start_freely(run *r, const shelf *on, const model *m, const void **settings) {
    const layout *whole = &m->layout;
    int64_t ample[MAX_ORDER];
    double *is_doubtful = NULL;
    TRY(POOL_NEW(on->owner, 1, &is_doubtful));
    *is_doubtful = r->data.mask || search_is_small(m->type, whole->order, whole->shape, 0);
    TRY(keep_numbers(on, "is_doubtful", 1, is_doubtful));
    if (*is_doubtful == 0) {
        TRY(start_at_random(r, 0, m, settings));
        TRY(judge_sketch(r, m, is_doubtful));
    }
    if (*is_doubtful == 0) return TENFOLD_OK;
    *settings = NULL;
    tree_release(r->tree);
    return hooi_ample_ranks(m->type, whole->order, whole->shape, m->size.ranks, ample)
               ? start_from_search(r, on, ample, m)
               : start_directly(r, on, m);
}

static tenfold_status make_start(run *r, const shelf *on, int64_t start, const model *m, const void **settings) {
    if (start == 0 && r->start) {
        model_copy(m, r->start);
        return model_normalise(m, (form_limits){0});
    }
    TRY(guess_gaps(r, m->size.ranks));
    if (start > 0 || option_is(r->options, "init", "random")) return start_at_random(r, start, m, settings);
    bool is_free = option_is(r->options, "init", "auto") && option_is(r->options, "method", "auto");
    return is_free && !m->core_layout ? start_freely(r, on, m, settings) : start_directly(r, on, m);
}

tenfold_status hooi_solve_start(run *r, const shelf *on, int64_t start, const void *ranks, const fit **result) {
    const void *settings = NULL;
    model *m = NULL;
    TRY(POOL_NEW(on->owner, 1, &m));
    TRY(tucker_create(on->owner, r, ranks, m));
    if (!fit_is_saved(on)) TRY(make_start(r, on, start, m, &settings));
    return iterate(r, on, hooi_method(r), settings, m, result);
}
