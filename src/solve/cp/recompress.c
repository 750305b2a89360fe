#include "solve/cp/recompress.h"

#include "dist/alike.h"
#include "solve/cp/als.h"
#include "solve/cp/gradient.h"
#include "solve/search/search.h"

/* Chosen on a hyperspectral image at ranks 10 to 50, where a round then costs as much as 5 to 15 sweeps. */
enum { MOST_ROUNDS = 50, MOST_SWEEPS = 8 };
static const stop_rules CORE_FIT = {20, .tol = 1e-9};
static const double LEAST_GAIN = 2e-4;

typedef struct rounds {
    cp_system *system;
    double *damping;
} rounds;

static void span_ranks(int order, const int64_t *shape, int64_t rank, int64_t *ranks) {
    for (int n = 0; n < order; n++) ranks[n] = min64(shape[n], rank);
}

bool recompression_pays(const plan *job, int64_t rank) {
    enum { LEAST_SHRINKING = 8 };
    int64_t ranks[MAX_ORDER];
    span_ranks(job->order, job->shape, rank, ranks);
    if (!job->traits.has_slabs || search_is_small(job->type, job->order, job->shape, rank)) return false;
    return LEAST_SHRINKING * shape_places(job->order, ranks) < shape_places(job->order, job->shape);
}

/* A mode that is no longer than the rank is kept whole. */
static tenfold_status find_basis(pool *owner, const factor *a, int64_t columns, factor *basis) {
    TRY(factor_create(owner, &a->rows, a->local.type, columns, basis));
    if (columns == a->local.columns) {
        matrix_copy(basis->local, a->local);
        return factor_orthonormalise(basis, NULL);
    }
    for (int64_t i = 0; i < a->local.rows; i++) matrix_set(basis->local, i, split_start(&a->rows) + i, 1);
    return TENFOLD_OK;
}

static tenfold_status fit_core(const run *r, const compression *c, const model *small, double *damping) {
    SCOPED_POOL(scratch);
    dataset *core = NULL;
    run *inner = NULL;
    TRY(dataset_of_tensor(&scratch, &c->core, &core));
    TRY(run_create(&scratch, least_squares(core), r->plan, CORE_FIT, &inner));
    return iterate(inner, &inner->section, &cp_gn, (starting_point){*small, .damping = damping}, NULL);
}

static tenfold_status mix_columns(const run *r, const model *m, double *damping) {
    SCOPED_POOL(scratch);
    int64_t ranks[MAX_ORDER] = {0};
    tensor core;
    model small;
    compression c = {0};
    span_ranks(m->layout.order, m->layout.shape, m->size.terms, ranks);
    layout solo = layout_solo(r->team, m->layout.order, ranks);
    for (int n = 0; n < solo.order; n++) TRY(find_basis(&scratch, &m->factors[n], ranks[n], &c.bases[n]));
    data_release_cache(r->problem.data);
    TRY(data_multiply(&scratch, r->problem.data, c.bases, every_mode(solo.order), &core));
    TRY(tensor_move(&scratch, &core, &solo, dtype_wide(m->type), C_ORDER, &c.core));
    TRY(model_create(&scratch, &m->size, c.core.local.type, &c.core.layout, &small));
    for (int n = 0; n < m->layout.order; n++) TRY(factor_cross(&c.bases[n], &m->factors[n], small.factors[n].local));
    model_copy_cores(&small, m);
    if (team_is_root(r->team)) TRY(fit_core(r, &c, &small, damping));
    TRY(team_share(r->team, sizeof *damping, damping));
    return compression_lift(&c, &small, m);
}

static tenfold_status begin(fit *f, const section *on) {
    rounds *s = NULL;
    TRY(POOL_NEW(on->owner, 1, &s));
    TRY(POOL_NEW(on->owner, 1, &s->damping));
    f->state = s;
    TRY(keep_numbers(on, "damping", 1, s->damping));
    return cp_system_of_fit(on->owner, f, &s->system);
}

/* Gives the fall of the error, relative to it. */
static tenfold_status sweep(fit *f, double *gain) {
    double before = f->error;
    TRY(cp_als_sweep(((const rounds *)f->state)->system, f));
    *gain = before / f->error - 1;
    return team_unify(f->run->team, sizeof *gain, gain);
}

/* The rounds end only where a plain sweep gains next to nothing too. The polish would otherwise crawl on, several times
 * slower than they go. */
static tenfold_status step(fit *f) {
    const rounds *s = f->state;
    double damping = *s->damping;
    double gains[2] = {0};
    double tol = stop_rules_of(NULL).tol;
    if (f->history.count == 0) TRY(sweep(f, &gains[0]));
    TRY(mix_columns(f->run, &f->model, &damping));
    TRY(cp_system_refresh_all(s->system));
    for (int i = 0; i < 2; i++) TRY(sweep(f, &gains[i]));
    bool may_end = !(gains[0] + gains[1] > LEAST_GAIN);
    for (int i = 0; may_end && i < MOST_SWEEPS && gains[1] > tol; i++) TRY(sweep(f, &gains[1]));
    f->is_finished = may_end && !(gains[1] > tol);
    *s->damping = damping;
    return TENFOLD_OK;
}

static section section_of(const section *on) {
    return section_within(on, "recompression", NULL);
}

bool recompression_has_begun(const section *on) {
    section own = section_of(on);
    return fit_is_saved(&own);
}

tenfold_status cp_recompress(run *r, const section *on, const model *m) {
    static const method recompressing = {"recompressing", .begin = begin, step};
    section own = section_of(on);
    run preparing = run_preparing(r, r->problem, (stop_rules){MOST_ROUNDS, .target_error = r->rules.target_error});
    TRY(run_set_provisional(r, m));
    return iterate(&preparing, &own, &recompressing, start_at(m), NULL);
}
