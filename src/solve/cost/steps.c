#include "solve/cost/steps.h"

#include <math.h>
#include <string.h>

#include "model/maps.h"
#include "tensor/krylov.h"
#include "tensor/spectrum.h"
#include "tensor/tree_plan.h"

double share_entries(const job_share *share) {
    return share->listed ? share->listed->entries : shape_places(share->own.box.order, share->own.box.extent);
}

double share_bytes(const job_share *share) {
    const block *own = &share->own;
    return share_entries(share) *
           (double)(share->listed ? listed_bytes(own->box.order, own->type) : dtype_bytes(own->type));
}

double number_bytes(const job_share *share) {
    return (double)dtype_bytes(dtype_wide(share->own.type));
}

double share_processes(const job_share *share) {
    return (double)size_product(share->own.box.order, share->parts);
}

/* Of a multiplication and an addition. */
static double product_flops(const job_share *share) {
    enum { REAL_FLOPS = 2, COMPLEX_FLOPS = 8 };
    return dtype_is_complex(share->own.type) ? COMPLEX_FLOPS : REAL_FLOPS;
}

static int64_t width_of(const job_share *share, const model_size *size, int mode) {
    return columns_before(size, share->own.box.order, size->terms, mode);
}

static double factor_bytes(const job_share *share, const model_size *size, int mode) {
    return (double)share->own.box.extent[mode] * (double)width_of(share, size, mode) * number_bytes(share);
}

double factors_bytes(const job_share *share, const model_size *size) {
    double bytes = 0;
    for (int n = 0; n < share->own.box.order; n++) bytes += factor_bytes(share, size, n);
    return bytes;
}

double largest_factor_bytes(const job_share *share, const model_size *size) {
    double bytes = 0;
    for (int n = 0; n < share->own.box.order; n++) bytes = fmax(bytes, factor_bytes(share, size, n));
    return bytes;
}

double term_entries(const job_share *share, const model_size *size, int spared) {
    int order = share->own.box.order;
    if (!size->ranks) return (double)size->terms;
    double sum = 0;
    for (int64_t term = 0; term < size->terms; term++) {
        double product = 1;
        for (int n = 0; n < order; n++) product *= n == spared ? 1 : (double)term_rank_of(size, order, term, n);
        sum += product;
    }
    return sum;
}

double cores_bytes(const job_share *share, const model_size *size) {
    double entries = term_entries(share, size, NO_MODE);
    if (!has_large_core(size, share->own.box.order)) return entries * number_bytes(share);
    return entries / share_processes(share) * (double)dtype_bytes(share->own.type);
}

double model_bytes(const job_share *share, const model_size *size) {
    return factors_bytes(share, size) + cores_bytes(share, size);
}

double gram_bytes(const job_share *share, const model_size *size) {
    int64_t widest = 0;
    for (int n = 0; n < share->own.box.order; n++) widest = max64(widest, width_of(share, size, n));
    return (double)widest * (double)widest * number_bytes(share);
}

double contracted_bytes(const job_share *share, const model_size *size, int mode) {
    double columns = takes_maps(size, mode) ? (double)size->terms : term_entries(share, size, mode);
    return (double)share->own.box.extent[mode] * columns * number_bytes(share);
}

double summing_bytes(double bytes, double processes) {
    return 2 * bytes * (1 - 1 / processes);
}

double sharing_bytes(double bytes, double processes) {
    return summing_bytes(bytes, processes) / 2;
}

double orthonormalising_bytes(const job_share *share, const model_size *size, int mode) {
    double width = (double)width_of(share, size, mode);
    return summing_bytes(width * (width + 1) / 2 * number_bytes(share), share_processes(share));
}

double factor_update_bytes(const job_share *share, const model_size *size, int mode) {
    return summing_bytes(factor_bytes(share, size, mode), share_processes(share) / (double)share->parts[mode]) +
           orthonormalising_bytes(share, size, mode);
}

/* Records the nodes on the way from a pass to a mode's result. The tree keeps the largest of each level. */
static void follow_pass(const job_share *share, const model_size *size, pass axes, int mode, double *levels) {
    const block *own = &share->own;
    int order = own->box.order;
    double bytes = share_bytes(share) * (double)width_of(share, size, axis_mode(own->storage, order, axes.first_axis));
    for (int axis = axes.first_axis; axis < axes.end_axis; axis++)
        bytes /= (double)own->box.extent[axis_mode(own->storage, order, axis)];
    *levels = fmax(*levels, axes.bytes);
    for (int ahead = order - 1; ahead > 0; ahead--) {
        int next = (mode + ahead) % order;
        int axis = axis_mode(own->storage, order, next);
        if (axis >= axes.first_axis && axis < axes.end_axis) continue;
        bytes *= (double)width_of(share, size, next) / (double)size->terms / (double)own->box.extent[next];
        levels++;
        *levels = fmax(*levels, bytes);
    }
}

/* False if the block goes through the tree in parts, none of which can be kept for the next mode. */
static bool plan_mode(const job_share *share, const model_size *size, int mode, pass *axes, double *levels) {
    int64_t widths[MAX_ORDER];
    job_share part = *share;
    for (int n = 0; n < part.own.box.order; n++) widths[n] = width_of(share, size, n);
    pass_request wanted = {&part.own, mode, widths, !size->ranks, share->workspace_bytes, NULL};
    if (share->slab) {
        wanted.budget = share->spare_bytes;
        wanted.slab = share->slab;
        bool is_kept = plan_pass(&wanted, axes);
        if (is_kept) *levels = fmax(*levels, axes->bytes);
        return is_kept;
    }
    while (!plan_pass(&wanted, axes)) {
        tiling halves = tiling_of(&part.own.box, part.own.storage, box_size(&part.own.box) / 2);
        part.own.box = tiling_tile(&halves, 0);
    }
    follow_pass(&part, size, *axes, mode, levels);
    return share_entries(&part) == share_entries(share);
}

/* A sparse tensor has no tree, and each mode is a pass. Threads' copies of a result stay small beside the entries. */
static cost listed_sweep_cost(const job_share *share, const model_size *size) {
    int order = share->own.box.order;
    cost sweep = {.passes = order};
    for (int n = 0; n < order; n++) {
        double columns = term_entries(share, size, n);
        sweep.flops += entries_contraction_flops(share->own.type, order, share_entries(share), columns, size->ranks);
        if (!kind_of(size)->has_one_term) sweep.bytes_sent += factor_update_bytes(share, size, n);
    }
    return sweep;
}

/* Follows the tree's own plans, through enough sweeps for them to repeat. */
cost tree_cost(const job_share *share, const model_size *size, bool carries_over) {
    const block *own = &share->own;
    int order = own->box.order;
    int sweeps = order * (order - 1);
    const pass serves_nothing = {0, order, 0};
    const double most_entries = 0x1p58; /* or their bytes would overflow */
    bool can_plan = share_entries(share) > 0 && share_entries(share) < most_entries;
    double levels[MAX_ORDER] = {0};
    pass latest = serves_nothing;
    cost sweep = {0};
    if (share->listed) return listed_sweep_cost(share, size);
    for (int step = 0; can_plan && step < sweeps * order; step++) {
        int axis = axis_mode(own->storage, order, step % order);
        if (!carries_over && step % order == 0) latest = serves_nothing;
        if (axis < latest.first_axis || axis >= latest.end_axis) continue;
        if (takes_maps(size, step % order)) {
            latest = serves_nothing;
            continue;
        }
        bool is_kept = plan_mode(share, size, step % order, &latest, levels);
        double width = (double)width_of(share, size, axis_mode(own->storage, order, latest.first_axis));
        sweep.flops += product_flops(share) * share_entries(share) * width / sweeps;
        sweep.passes += 1.0 / sweeps;
        if (!is_kept) latest = serves_nothing;
    }
    for (int n = 0; n < order; n++) {
        *(share->slab ? &sweep.cached_bytes : &sweep.workspace_bytes) += levels[n];
        if (!kind_of(size)->has_one_term) sweep.bytes_sent += factor_update_bytes(share, size, n);
    }
    return sweep;
}

cost maps_cost(const job_share *share, const model_size *size) {
    block at_once = share->own;
    if (share->listed)
        return (cost){.workspace_bytes =
                          (double)at_once.box.extent[2] * term_entries(share, size, 2) * number_bytes(share)};
    if (share->slab) at_once.box = *share->slab;
    double flops = product_flops(share) * share_entries(share) * (double)size->terms;
    return (cost){maps_workspace_bytes(&at_once, size->terms), flops, .passes = 1};
}

cost vectors_cost(const job_share *share, int mode, int64_t count) {
    enum { KRYLOV_PASSES = 10, KRYLOV_BLOCKS = 10 };
    const double small_buffers = 1e6;
    const double regrouped_copies = 1.5; /* of a list, sorted by another mode */
    double side = (double)unfolding_side(share->own.box.order, share->shape, mode);
    double wanted = fmin(side, (double)count);
    double column = side * number_bytes(share);
    double sharers = (double)share->parts[mode];
    if (side < (double)share->shape[mode]) sharers = share_processes(share) / sharers;
    double buffers =
        small_buffers + (sharers > 1 ? 2 * fmin(PIECE_BYTES, small_buffers + PANEL_FOR_SQUARE * column) : 0);
    double moved = share_bytes(share) * (1 - 1 / sharers);
    double products = product_flops(share) * share_entries(share);
    double width = wanted + KRYLOV_SPARE_COLUMNS;
    if (share->listed)
        return (cost){regrouped_copies * share_bytes(share) +
                          KRYLOV_BLOCKS * width * (double)share->shape[mode] * number_bytes(share),
                      KRYLOV_PASSES * 2 * products * width, KRYLOV_PASSES, .bytes_sent = share_bytes(share)};
    if (spectrum_suits_krylov(share->own.type, share->workspace_bytes, (int64_t)side, (int64_t)wanted))
        return (cost){buffers + KRYLOV_BLOCKS * width * column, KRYLOV_PASSES * 2 * products * width, KRYLOV_PASSES,
                      .bytes_sent = KRYLOV_PASSES * moved};
    return (cost){buffers + (2 * side + 3 * wanted + PANEL_FOR_SQUARE) * column, products * side / 2, 1,
                  .bytes_sent = moved + sharing_bytes(side / 2 * column, share_processes(share))};
}

cost all_vectors_cost(const job_share *share, const model_size *size) {
    int order = share->own.box.order;
    cost total = {0};
    for (int n = 0; n < order; n++)
        total = cost_in_turn(total, vectors_cost(share, n, columns_before(size, order, size->terms, n)));
    return total;
}

cost product_cost(job_share *share, int64_t *shape, int mode, int64_t rank) {
    double parts = (double)share->parts[mode];
    double partial = share_bytes(share) * (double)rank / (double)max64(1, share->own.box.extent[mode]);
    double batch = parts == 1 ? 0 : fmax(partial / parts, fmin(partial, share->workspace_bytes));
    double flops = product_flops(share) * share_entries(share) * (double)rank;
    memmove(shape, share->shape, (size_t)share->own.box.order * sizeof *shape);
    shape[mode] = rank;
    share->shape = shape;
    share->own.box.extent[mode] = ceil_div(rank, share->parts[mode]);
    return (cost){share_bytes(share) + batch, flops, 1, .bytes_sent = partial * (1 - 1 / parts)};
}

cost cost_in_turn(cost first, cost second) {
    return (cost){fmax(first.workspace_bytes, second.workspace_bytes), first.flops + second.flops,
                  first.passes + second.passes, first.bytes_sent + second.bytes_sent,
                  fmax(first.cached_bytes, second.cached_bytes)};
}
