#include "solve/tucker/cost.h"

#include <math.h>

#include "solve/btd/btd.h"
#include "solve/missing/cost.h"
#include "solve/search/compress.h"
#include "solve/tucker/start.h"
#include "tensor/unfolding.h"

/* The ranks that the option "error" has yet to find are taken to be small. */
static model_size expected_size(const plan *job, int64_t *ranks) {
    enum { GUESSED_RANK = 32, GUESSED_SHRINKING = 8 };
    for (int n = 0; n < job->order; n++)
        ranks[n] = min64(GUESSED_RANK, ceil_div(unfolding_side(job->order, job->shape, n), GUESSED_SHRINKING));
    return job->by_accuracy ? TUCKER_SIZE(ranks) : job->size;
}

/* Of the singular vectors that an iteration may start from. */
static double start_bytes(const job_share *share, const plan *job, const model_size *size) {
    bool sketches = job->is_auto && job->by_accuracy && !has_large_core(size, job->order);
    if (job->init == INIT_SVD) return all_vectors_cost(share, size).workspace_bytes;
    return job->method->direct || sketches ? 0 : shrinking_cost(share, size->ranks, true).workspace_bytes;
}

static cost unconstrained_cost(const job_share *share, const plan *job) {
    int64_t guessed[MAX_ORDER];
    int64_t oversampled[MAX_ORDER];
    model_size size = expected_size(job, guessed);
    cost total = plan_method_for(job, 0)->cost(share, job, &size).iteration;
    total.workspace_bytes = fmax(total.workspace_bytes, start_bytes(share, job, &size));
    if (!job->by_accuracy && job->is_auto && !share->listed &&
        hooi_oversampled_ranks(job->type, job->order, job->shape, size.ranks, oversampled))
        total.workspace_bytes = workspace_with_compression(share, oversampled, 1, total.workspace_bytes);
    total.workspace_bytes +=
        (double)(plan_starts(job, 1) + 1) * model_bytes(share, &size) + factors_bytes(share, &size);
    return total;
}

cost tucker_cost(const job_share *share, const plan *job) {
    cost free = unconstrained_cost(share, job);
    cost total = job->is_constrained ? block_terms_cost(share, job) : free;
    total.workspace_bytes = listed_terms_workspace(share, job, fmax(total.workspace_bytes, free.workspace_bytes));
    return total;
}

static double start_passes(const job_share *share, const plan *job) {
    int64_t guessed[MAX_ORDER];
    model_size size = expected_size(job, guessed);
    if (job->has_start || (job->init == INIT_RANDOM && !job->is_auto)) return 1;
    if (job->method->direct) return job->method->cost(share, job, &size).iteration.passes;
    if (job->init == INIT_SVD) return all_vectors_cost(share, &size).passes + 1;
    if (job->by_accuracy && job->is_auto) return tucker_sweeps_passes(share, size.ranks, 2) + 1;
    if (job->is_auto && !has_large_core(&size, job->order)) return tucker_sweeps_passes(share, size.ranks, 1);
    return shrinking_cost(share, size.ranks, true).passes;
}

double tucker_passes(const job_share *share, const plan *job, int64_t iterations) {
    return start_passes(share, job) + (double)plan_starts(job, 1) * (double)iterations * tucker_cost(share, job).passes;
}
