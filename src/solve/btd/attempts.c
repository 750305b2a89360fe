#include "solve/btd/attempts.h"

#include <math.h>

#include "solve/btd/algebraic.h"
#include "solve/btd/methods.h"
#include "solve/btd/resize.h"
#include "solve/btd/start.h"

enum { MIXTURES = 6, WIDE_SWEEPS = 5, WIDE_STEPS = 75 };

/* The best pair of modes keeps its ranks, and no mode falls below a term's. */
bool btd_core_space(const model_size *size, int order, const int64_t *shape, core_space *result) {
    core_space space = {.pairs = {{.rows = NO_MODE, .columns = NO_MODE}}};
    int64_t least[MAX_ORDER] = {0};
    spanned_shape(size, order, shape, space.ranks);
    find_mode_pairs(size, order, space.ranks, space.pairs);
    for (int n = 0; n < order; n++) {
        least[n] = n == space.pairs[0].rows || n == space.pairs[0].columns ? space.ranks[n] : 2;
        for (int64_t r = 0; r < size->terms; r++) least[n] = max64(least[n], term_rank_of(size, order, r, n));
    }
    bool fits = compression_limit_ranks(order, least, space.ranks);
    space.pair_count = find_mode_pairs(size, order, space.ranks, space.pairs);
    *result = space;
    return fits;
}

bool btd_needs_compression(const plan *job, const core_space *space) {
    bool is_auto = job->is_auto;
    if (job->starts > 1 && is_auto) return true;
    if (job->init == INIT_AUTO) return is_auto || space->pair_count > 0;
    init_choice init = job->init;
    return init == INIT_ALGEBRAIC || init == INIT_PUREST || (is_auto && init == INIT_RANDOM);
}

/* Each pair of modes is tried with gentle and with full balancing. */
int64_t algebraic_attempts(const core_space *space) {
    return 2 * space->pair_count;
}

random_key btd_attempt_key(const run *r, const route *way, int64_t attempt) {
    random_key key = run_key(r, "start", way->number);
    return attempt == 0 ? key : random_branch(key, -attempt);
}

/* The best of several mixtures, each judged after two sweeps. */
static tenfold_status start_algebraically(const run *small, int64_t attempt, random_key key, const model *m) {
    SCOPED_POOL(scratch);
    mode_pair pairs[MOST_MODE_PAIRS];
    tensor core;
    splitter blocks;
    model trial;
    double least = INFINITY;
    find_mode_pairs(&m->size, m->layout.order, m->layout.shape, pairs);
    TRY(data_hold(&scratch, small->problem.data, &core));
    TRY(splitter_create(&scratch, &core, &m->size, pairs[attempt / 2], attempt % 2 == 0, random_branch(key, MIXTURES),
                        &blocks));
    TRY(model_clone(&scratch, m, &trial));
    for (int mixture = 0; mixture < MIXTURES; mixture++) {
        double error = 0;
        TRY(splitter_try(&blocks, random_branch(key, mixture), &trial));
        TRY(search_improve(small, &btd_als, 2, &trial, &error));
        if (error < least) model_copy(m, &trial);
        least = fmin(least, error);
    }
    return TENFOLD_OK;
}

/* Fits terms that are all too large, from the best model so far or from a random one, and cuts them down. */
static tenfold_status start_widely(const run *small, bool from_best, int64_t extra, random_key key, const model *m) {
    SCOPED_POOL(scratch);
    double error = 0;
    model_size size;
    model wide;
    TRY(widened_size(&scratch, &m->size, &m->layout, extra, &size));
    if (model_sizes_equal(&size, &m->size, m->layout.order)) return btd_start_random(m, key, small->problem.data->norm);
    TRY(model_create(&scratch, &size, m->type, &m->layout, &wide));
    TRY(from_best ? resize_terms(m, key, &wide) : btd_start_random(&wide, key, small->problem.data->norm));
    TRY(search_improve(small, &btd_als, WIDE_SWEEPS, &wide, &error));
    TRY(search_improve(small, &btd_gauss_newton, WIDE_STEPS, &wide, &error));
    return resize_terms(&wide, key, m);
}

bool btd_builds_on_best(const route *way, bool is_on_core, int64_t attempt) {
    return is_on_core && way->size.terms > 1 && attempt > way->planned && (attempt - way->planned) % 2 == 1;
}

/* One term is the core itself. After the algebraic starts, fresh ones take turns with ways out of the best model. */
tenfold_status btd_start_on_core(run *small, const route *way, int64_t attempt, const model *m) {
    enum { TURNS = 4 }; /* fresh or from the best, and with or without a spare column */
    random_key key = btd_attempt_key(small, way, attempt);
    int64_t turn = (attempt - way->planned) % TURNS;
    if (m->size.terms == 1) return btd_start_svd(small, key, m);
    if (attempt < way->planned) return start_algebraically(small, attempt, key, m);
    return start_widely(small, btd_builds_on_best(way, true, attempt), turn == 1 || turn == 2, key, m);
}
