#include "job/cost/cost.h"

#include <math.h>

#include "study/studies.h"
#include "tensor/product.h"

job_share share_on_grid(const plan *job, memory_order storage, const int64_t *parts, int64_t process) {
    job_share share = {job->shape, .own = {job->type, storage, .box.order = job->order}};
    for (int n = job->order - 1; n >= 0; process /= parts[n--]) {
        int64_t part = process % parts[n];
        share.parts[n] = parts[n];
        share.own.box.extent[n] =
            even_split(job->shape[n], parts[n], part + 1) - even_split(job->shape[n], parts[n], part);
    }
    share.workspace_bytes = block_workspace_budget(&share.own);
    share.spare_bytes = INFINITY;
    return share;
}

job_share share_streamed(job_share share, const box *slab, double spare_bytes) {
    share.slab = slab;
    share.spare_bytes = spare_bytes;
    share.workspace_bytes = fmin(share.workspace_bytes, spare_bytes);
    return share;
}

cost cost_of(const job_share *share, const plan *job) {
    cost total = job->solver->cost(share, job);
    total.workspace_bytes += studies_bytes(share, job);
    return total;
}

double cost_passes(const job_share *share, const plan *job, int64_t iterations) {
    bool scales = job->scaled_mode != NO_MODE;
    double fingerprint = job->checkpoint ? 1 + (job->centred_modes || scales) : 0;
    double statistics = (job->centred_modes || scales) + 2 * scales; /* the last is for the slices' errors */
    return fingerprint + statistics + job->packs + studies_fits(job) * job->solver->passes(share, job, iterations);
}

memory_need cost_workspace(const source *from, const plan *job) {
    job_share share = {job->shape, .own = from->x.local, .workspace_bytes = block_workspace_budget(&from->x.local)};
    listed_share listed = {from->sparse ? (double)from->sparse->local.count : 0, from->unlisted_are_missing};
    box slab;
    if (from->sparse) share.listed = &listed;
    layout_grid(&from->x.layout, share.parts);
    if (source_least_slab(from, &slab)) share = share_streamed(share, &slab, 0);
    return (memory_need){cost_of(&share, job).workspace_bytes, cost_most_workspace(&share, job, true)};
}
