#include "solve/cost/shrinking.h"

#include <math.h>

#include "tensor/unfolding.h"

/* For each entry, a mode costs its Gram matrix and its product, and makes all later modes cheaper by what it removes.
 * The least cost for each part removed goes first. A large product is also priced for the memory that it takes. */
int sthosvd_next_mode(int order, const int64_t *shape, const int64_t *ranks, unsigned done) {
    enum { MEMORY_PRICE = 2000, USUAL_RANK = 16, USUAL_SHRINKING = 8 };
    const double finite_margin = 1e-3; /* for a mode that is not shrunk at all */
    int best = 0;
    double least = INFINITY;
    for (int n = 0; n < order; n++) {
        if (done & 1U << n) continue;
        int64_t side = unfolding_side(order, shape, n);
        double rank = (double)(ranks ? ranks[n] : min64(side, max64(USUAL_RANK, side / USUAL_SHRINKING)));
        double left = rank / (double)shape[n];
        double cost = ((double)side + 2 * rank + MEMORY_PRICE * left) / (1 + finite_margin - left);
        if (cost >= least) continue;
        best = n;
        least = cost;
    }
    return best;
}

/* From a streamed tensor, vectors are taken until a product fits the spare memory. The core must fit, twice. */
static cost streamed_shrinking_cost(const job_share *share, const int64_t *ranks, bool finds_vectors) {
    int order = share->own.box.order;
    int64_t shape[MAX_ORDER];
    job_share rest = *share;
    cost total = {.passes = 1};
    bool is_held = false;
    for (unsigned done = 0; done != every_mode(order);) {
        int mode = sthosvd_next_mode(order, rest.shape, ranks, done);
        cost step = finds_vectors ? vectors_cost(is_held ? &rest : share, mode, ranks[mode]) : (cost){0};
        if (is_held) step.passes = 0;
        step.flops += product_cost(&rest, shape, mode, ranks[mode]).flops;
        if (!is_held && finds_vectors && 2 * share_bytes(&rest) <= share->spare_bytes) {
            step.cached_bytes = 2 * share_bytes(&rest);
            is_held = true;
        }
        total = cost_in_turn(total, step);
        done |= 1U << mode;
    }
    total.workspace_bytes += 3 * share_bytes(&rest);
    return total;
}

/* All the modes at once, through the contraction of the shortest. */
static cost listed_shrinking_cost(const job_share *share, const int64_t *ranks) {
    model_size size = TUCKER_SIZE(ranks);
    int shortest = 0;
    for (int n = 1; n < share->own.box.order; n++) shortest = share->shape[n] < share->shape[shortest] ? n : shortest;
    return (cost){contracted_bytes(share, &size, shortest) + cores_bytes(share, &size), .passes = 1};
}

/* Each product is made while the one before it is held. */
cost shrinking_cost(const job_share *share, const int64_t *ranks, bool finds_vectors) {
    int order = share->own.box.order;
    int64_t shape[MAX_ORDER];
    job_share rest = *share;
    cost total = {0};
    if (share->slab) return streamed_shrinking_cost(share, ranks, finds_vectors);
    if (share->listed) return listed_shrinking_cost(share, ranks);
    for (unsigned done = 0; done != every_mode(order);) {
        int mode = sthosvd_next_mode(order, rest.shape, ranks, done);
        double held = done ? share_bytes(&rest) : 0;
        double part = share_entries(&rest) / fmax(1, share_entries(share));
        cost step = finds_vectors ? vectors_cost(&rest, mode, ranks[mode]) : (cost){0};
        step = cost_in_turn(step, product_cost(&rest, shape, mode, ranks[mode]));
        step.workspace_bytes += held;
        step.passes *= part;
        total = cost_in_turn(total, step);
        done |= 1U << mode;
    }
    return total;
}
