/* How often a job goes through a streamed tensor. */
#include <math.h>

#include "job/cost/solvers.h"
#include "solve/btd/attempts.h"
#include "solve/cp/route.h"

static double sweeps_passes(const job_share *share, const int64_t *ranks, int sweeps) {
    return ceil(sweeps * tucker_sweep_cost(share, &(model_size){TENFOLD_TUCKER, 1, ranks}, false).passes - 1e-9);
}

static double tucker_start_passes(const job_share *share, const plan *job) {
    int64_t ranks[MAX_ORDER];
    bool is_auto = job->method == METHOD_AUTO;
    small_ranks(job, ranks);
    const model_size *size = job->by_accuracy ? &(model_size){TENFOLD_TUCKER, 1, ranks} : &job->size;
    if (job->by_accuracy && is_auto && job->init == INIT_AUTO) return sweeps_passes(share, ranks, 2) + 1;
    if (job->init == INIT_SVD || job->method == METHOD_HOSVD) return all_vectors_cost(share, size).passes + 1;
    if (job->init == INIT_RANDOM && !is_auto) return 1;
    if (is_auto && !core_is_large(job->order, size->ranks)) return sweeps_passes(share, size->ranks, 1);
    return shrinking_cost(share, size->ranks, true).passes;
}

/* The survey shares the first pass of any start but a random one. */
static double start_passes(const job_share *share, const plan *job) {
    int64_t core_shape[MAX_ORDER];
    core_space space;
    if (job->has_start) return 1;
    if (job->size.kind == TENFOLD_TUCKER) return tucker_start_passes(share, job);
    if (job->size.kind == TENFOLD_CP && cp_core_shape(job, false, job->size.terms, core_shape))
        return sweeps_passes(share, core_shape, COMPRESSION_SWEEPS);
    if (job->size.kind != TENFOLD_CP && btd_core_space(&job->size, job->order, job->shape, &space) &&
        btd_needs_compression(job, &space))
        return sweeps_passes(share, space.ranks, COMPRESSION_SWEEPS);
    return 1 + (job->init == INIT_SVD ? all_vectors_cost(share, &job->size).passes : 0);
}

double cost_passes(const job_share *share, const plan *job, int64_t iterations) {
    double fits = job->chooses_rank ? (double)plan_starts(job, RANK_USUAL_STARTS) * (double)job->size.terms
                                    : (double)plan_starts(job, 1);
    bool scales = job->scaled_mode != NO_MODE;
    double fingerprint = job->checkpoint ? 1 + (job->centred_modes || scales) : 0;
    double statistics = (job->centred_modes || scales) + 2 * scales; /* the last is for the slices' errors */
    return fingerprint + statistics + job->packs + 2 * (job->split_mode != NO_MODE) + start_passes(share, job) +
           fits * (double)iterations * cost_of(share, job).passes;
}
