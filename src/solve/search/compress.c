#include "solve/search/compress.h"

#include <math.h>
#include <string.h>

#include "solve/missing/guess.h"
#include "solve/subspace/sweep.h"

enum { COMPRESSION_SWEEPS = 3 }; /* at most */

/* In entries: a pass over the first takes a millisecond or so, and the second is 64 MB. */
enum { USUAL_CORE = 1 << 21, LARGEST_CORE = 1 << 23 };

bool compression_limit_ranks(int order, const int64_t *least, int64_t *ranks) {
    while (size_product(order, ranks) > USUAL_CORE) {
        int longest = NO_MODE;
        for (int n = 0; n < order; n++)
            if (ranks[n] > least[n] && (longest == NO_MODE || ranks[n] > ranks[longest])) longest = n;
        if (longest == NO_MODE) break;
        ranks[longest]--;
    }
    return size_product(order, ranks) <= LARGEST_CORE;
}

/* Columns beyond the tensor's own rank never settle, and need not: what counts is how much is still being gained. */
static tenfold_status step(fit *f) {
    enum { ROUNDINGS = 16 };
    const double small_gain = 0.25; /* of what is left, in a sweep and in its last update */
    const double small_last_gain = 1e-3;
    sweep_report report;
    TRY(tucker_sweep(f->data, &f->model, f->history.count == 0 ? SKETCH_SWEEP : SUBSPACE_SWEEP, &report));
    double total = f->data->norm * f->data->norm;
    double rest = fmax(0, total - report.squares);
    double gain = f->error * f->error * total - rest;
    double rounding = ROUNDINGS * dtype_epsilon(f->model.type) * total;
    f->is_finished = gain <= small_gain * rest + rounding && !(report.last_gain > small_last_gain * rest + rounding);
    f->error = sqrt(rest / total);
    return TENFOLD_OK;
}

static tenfold_status compress_anew(run *r, const section *on, const int64_t *ranks, const compression **result) {
    static const method subspace_iteration = {.name = "compressing", .step = step, .refresh = tucker_refresh};
    const layout *whole = &r->problem.data->layout;
    section own = section_within(on, "compression", NULL);
    model m;
    const fit *f = NULL;
    compression *c = NULL;
    TRY(guess_gaps(r, ranks));
    run filled = run_preparing(r, least_squares(r->problem.data), (stop_rules){.max_iterations = COMPRESSION_SWEEPS});
    if (r->problem.data->missing) TRY(POOL_NEW(own.owner, 1, &filled.problem.data));
    if (r->problem.data->missing) TRY(dataset_as_complete(r->problem.data, filled.problem.data));
    TRY(tucker_create(own.owner, r, ranks, &m));
    TRY(tucker_randomise(&m, run_key(r, "compression", 0)));
    TRY(iterate(&filled, &own, &subspace_iteration, start_at(&m), &f));
    TRY(POOL_NEW(on->owner, 1, &c));
    *result = c;
    *c = (compression){.core = model_core(&m, 0), .outside = pow(f->error * filled.problem.data->norm, 2)};
    for (int n = 0; n < whole->order; n++) c->bases[n] = m.factors[n];
    layout solo = layout_solo(r->team, whole->order, ranks);
    return m.core_layout ? tensor_move(on->owner, &c->core, &solo, dtype_wide(m.type), C_ORDER, &c->core) : TENFOLD_OK;
}

static tenfold_status share_compression(shared_compression *shared, const compression *c) {
    compression *copy = NULL;
    shared->latest = NULL;
    pool_release(&shared->memory);
    TRY(POOL_NEW(&shared->memory, 1, &copy));
    *copy = *c;
    for (int n = 0; n < c->core.layout.order; n++) TRY(factor_clone(&shared->memory, &c->bases[n], &copy->bases[n]));
    TRY(block_convert(&shared->memory, &c->core.local, c->core.local.type, C_ORDER, &copy->core.local));
    shared->latest = copy;
    return TENFOLD_OK;
}

tenfold_status compress(run *r, const section *on, const int64_t *ranks, const compression **result) {
    shared_compression *shared = r->shared;
    *result = shared ? shared->latest : NULL;
    if (*result &&
        memcmp((*result)->core.layout.shape, ranks, (size_t)(*result)->core.layout.order * sizeof *ranks) == 0)
        return TENFOLD_OK;
    TRY(compress_anew(r, on, ranks, result));
    return shared ? share_compression(shared, *result) : TENFOLD_OK;
}

void compression_expand(const compression *c, const model *small, const model *m) {
    for (int n = 0; n < m->layout.order; n++) {
        const factor *a = &m->factors[n];
        if (c)
            matrix_multiply(1, c->bases[n].local, PLAIN, small->factors[n].local, PLAIN, 0, a->local);
        else
            matrix_copy(a->local, matrix_rows(small->factors[n].local, split_start(&a->rows), a->local.rows));
    }
    model_copy_cores(m, small);
}

tenfold_status compression_lift(const compression *c, const model *small, const model *m) {
    TRY(model_broadcast(m->layout.team, 0, small));
    compression_expand(c, small, m);
    return TENFOLD_OK;
}

double workspace_with_compression(const job_share *share, const int64_t *ranks, double core_copies, double workspace) {
    model_size size = TUCKER_SIZE(ranks);
    double core = (double)size_product(share->own.box.order, ranks) * number_bytes(share);
    return fmax(workspace, tucker_sweep_cost(share, &size, false).workspace_bytes) + model_bytes(share, &size) +
           core_copies * core;
}

/* The survey shares the first pass of any start but a random one. */
double search_start_passes(const job_share *share, const plan *job, const int64_t *core_shape) {
    if (core_shape) return tucker_sweeps_passes(share, core_shape, COMPRESSION_SWEEPS);
    return 1 + (job->init == INIT_SVD ? all_vectors_cost(share, &job->size).passes : 0);
}
