#include "solve/missing/cost.h"

#include "solve/missing/regularised.h"
#include "solve/optimise/optimisers.h"

double listed_fit_bytes(const job_share *share, int64_t rank) {
    enum { MODEL_COPIES = 4 };
    double grams = share->listed->unlisted_are_missing ? (double)(rank + 1) / 2 + 2 : 0;
    return MODEL_COPIES * factors_bytes(share, &CP_SIZE(rank)) + grams * largest_factor_bytes(share, &CP_SIZE(rank));
}

double listed_filling_bytes(const job_share *share, const model_size *size) {
    if (!share->listed->unlisted_are_missing) return 0;
    return share_entries(share) * number_bytes(share) + 2 * model_bytes(share, size);
}

double listed_terms_workspace(const job_share *share, const plan *job, double solving) {
    const model_size *size = &job->size;
    if (!share->listed || !share->listed->unlisted_are_missing) return solving;
    return solving + listed_filling_bytes(share, size) + 2 * GAUSS_NEWTON_VECTORS * model_bytes(share, size) +
           listed_fit_bytes(share, job->order + regularised_rank(job));
}
