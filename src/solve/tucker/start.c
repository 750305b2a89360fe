#include "solve/tucker/start.h"

#include "dist/collectives.h"
#include "solve/cp/warm_up.h"
#include "solve/tucker/compress.h"
#include "solve/tucker/hosvd.h"
#include "solve/tucker/sketch.h"
#include "tensor/product.h"
#include "tensor/spectrum.h"

/* Its factors are on the shelf only until the iterations have a state of their own. */
static tenfold_status start_directly(run *r, const shelf *outer, const model *m) {
    SCOPED_POOL(scratch);
    shelf on = shelf_within(outer, "direct", &scratch);
    truncation goal = {.ranks = m->size.ranks};
    model direct;
    double spent = 0;
    /* Where many entries are missing, HOSVD's start leads astray less often than the cheaper ones. */
    TRY(option_is(r->options, "init", "svd") || r->data.mask
            ? tucker_hosvd(&scratch, r, &on, &goal, &direct)
            : tucker_sthosvd(&scratch, r, &on, &goal, &direct, &spent));
    model_copy(m, &direct);
    return TENFOLD_OK;
}

bool hooi_ample_ranks(int order, const int64_t *shape, const int64_t *ranks, int64_t *ample) {
    for (int64_t spare = 32; spare >= 16; spare -= 8) {
        for (int n = 0; n < order; n++) ample[n] = min64(shape[n], ranks[n] + spare);
        if (sketch_is_worth_trying(order, shape, ample)) return true;
    }
    return false;
}

/* ST-HOSVD of a compression with many spare columns. */
static tenfold_status start_from_compression(run *r, const shelf *outer, const int64_t *ample, const model *m) {
    SCOPED_POOL(scratch);
    shelf on = shelf_within(outer, "ample", &scratch);
    compression c;
    TRY(compress(r, &on, ample, &c));
    for (int n = 0; n < m->layout.order; n++) {
        factor vectors;
        TRY(factor_create(&scratch, &c.core.layout.modes[n], m->type, m->size.ranks[n], &vectors));
        if (team_is_root(r->team)) TRY(tensor_leading_vectors(&c.core, n, &vectors, NULL));
        TRY(team_share_matrix(r->team, vectors.local));
        TRY(tensor_project(&scratch, &c.core, n, &vectors, &c.core));
        compression_lift(&c, n, vectors.local, &m->factors[n]);
    }
    block_copy(m->cores, &c.core.local);
    return team_share_matrix(r->team, block_as_row(m->cores));
}

static tenfold_status start_at_random(run *r, int64_t start, const model *m, hooi_settings *settings) {
    sweep_report report;
    TRY(tucker_randomise(m, run_key(r, "start", start)));
    if (settings->kind == EXACT_SWEEP) return tucker_project(r, m);
    settings->tree_is_ready = true;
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

static tenfold_status start_from_sketch(run *r, const shelf *outer, const model *m, hooi_settings *settings) {
    SCOPED_POOL(scratch);
    shelf on = shelf_within(outer, "sketch", &scratch);
    int64_t ample[MAX_ORDER];
    double is_doubtful = 0;
    TRY(keep_numbers(&on, "is_doubtful", 1, &is_doubtful));
    if (is_doubtful == 0) {
        TRY(start_at_random(r, 0, m, settings));
        TRY(judge_sketch(r, m, &is_doubtful));
    }
    if (is_doubtful == 0) return TENFOLD_OK;
    settings->tree_is_ready = false;
    tree_release(r->tree);
    return hooi_ample_ranks(m->layout.order, m->layout.shape, m->size.ranks, ample)
               ? start_from_compression(r, outer, ample, m)
               : start_directly(r, outer, m);
}

/* A sketch saves the Gram matrix of the whole tensor, which a small tensor or a large core does not repay. */
static bool sketch_repays(const run *r, const model *m) {
    bool repays = !r->data.mask && !m->core_layout && size_product(m->layout.order, m->layout.shape) > 1 << 16;
    return repays && option_is(r->options, "init", "auto") && option_is(r->options, "method", "auto");
}

tenfold_status hooi_make_start(run *r, const shelf *on, int64_t start, const model *m, hooi_settings *settings) {
    if (start == 0 && r->start) {
        model_copy(m, r->start);
        return model_normalise(m, (form_limits){0});
    }
    int64_t widest = 0;
    for (int n = 0; n < m->layout.order; n++) widest = max64(widest, m->size.ranks[n]);
    TRY(cp_guess_missing(r, on, widest, start));
    if (start > 0 || option_is(r->options, "init", "random")) return start_at_random(r, start, m, settings);
    return sketch_repays(r, m) ? start_from_sketch(r, on, m, settings) : start_directly(r, on, m);
}
