#include "solve/subspace/cost.h"

#include <math.h>

#include "solve/subspace/subspace.h"
#include "solve/subspace/sweep.h"

/* What a factor's update sends. */
static double tucker_update_bytes(const job_share *share, const model_size *size, int mode, bool is_exact) {
    double parts = (double)share->parts[mode];
    double copies = share_processes(share) / parts;
    double columns = term_entries(share, size, mode);
    double side = fmin(columns, (double)share->shape[mode]);
    double scattered = sharing_bytes(contracted_bytes(share, size, mode), copies);
    if (!is_exact && !subspace_is_found_exactly((int64_t)side, size->ranks[mode])) {
        double v = columns / copies * (double)size->ranks[mode] * number_bytes(share);
        return scattered + SUBSPACE_STEPS * (summing_bytes(v, parts) + factor_update_bytes(share, size, mode));
    }
    double whole_columns = sharing_bytes(side * columns / copies * number_bytes(share), parts);
    return scattered + summing_bytes(side * side / 2 * number_bytes(share), share_processes(share)) +
           (side < columns ? whole_columns : factor_update_bytes(share, size, mode));
}

/* The largest tensor that is projected in all modes but one, as a process's part of it. */
static double projection_share(const job_share *share, const model_size *size) {
    int order = share->own.box.order;
    double bytes = 0;
    for (int n = 0; n < order; n++) bytes = fmax(bytes, contracted_bytes(share, size, n) * (double)share->parts[n]);
    return bytes / (double)size_product(order, share->parts);
}

/* A sweep leaves the tree for mode products where a large core's projections would not fit it. */
cost tucker_sweep_cost(const job_share *share, const model_size *size, bool is_exact) {
    enum { FACTOR_COPIES = 4 }; /* the two sides of a subspace iteration, and the factor before with its change */
    int order = share->own.box.order;
    double projection = 0;
    for (int n = 0; n < order; n++) projection = fmax(projection, contracted_bytes(share, size, n));
    if (core_is_large(order, size->ranks) && PROJECTION_COPIES * projection > share->workspace_bytes) {
        cost mode = shrinking_cost(share, size->ranks, false);
        if (share->slab) mode.workspace_bytes += 2 * projection_share(share, size);
        return (cost){mode.workspace_bytes, order * mode.flops, order * mode.passes, order * mode.bytes_sent, 0};
    }
    cost sweep = tree_cost(share, size, true);
    sweep.workspace_bytes += projection + FACTOR_COPIES * largest_factor_bytes(share, size);
    for (int n = 0; n < order; n++) sweep.bytes_sent += tucker_update_bytes(share, size, n, is_exact);
    return sweep;
}

double tucker_sweeps_passes(const job_share *share, const int64_t *ranks, int sweeps) {
    const double rounding = 1e-9; /* of a sum of fractions that is whole */
    return ceil(sweeps * tucker_sweep_cost(share, &TUCKER_SIZE(ranks), false).passes - rounding);
}
