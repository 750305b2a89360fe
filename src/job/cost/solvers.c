/* Each solver's cost, from the steps that it takes and the copies of the model that it holds. */
#include <math.h>

#include "job/cost/solvers.h"
#include "solve/btd/attempts.h"
#include "solve/constraints/smooth.h"
#include "solve/cp/pruned.h"
#include "solve/cp/route.h"
#include "solve/missing/first_fill.h"
#include "solve/optimise/optimisers.h"
#include "solve/tucker/hosvd.h"
#include "solve/tucker/start.h"
#include "tensor/product.h"
#include "tensor/unfolding.h"

/* The fits of a run all stay to its end. With a checkpoint, so does the state of their methods. */
static double models_held(const plan *job, double fits, double method_copies) {
    return fits + method_copies * (job->checkpoint ? fits : 1);
}

static double starts_of(const plan *job, int64_t usual) {
    return (double)plan_starts(job, usual);
}

static double model_bytes(const job_share *share, const model_size *size) {
    return factors_bytes(share, size) + cores_bytes(share, size);
}

cost all_vectors_cost(const job_share *share, const model_size *size) {
    int order = share->own.box.order;
    cost total = {0};
    for (int n = 0; n < order; n++)
        total = cost_in_turn(total, vectors_cost(share, n, columns_before(size, order, size->terms, n)));
    return total;
}

/* The largest tensor that is projected in all modes but one, as a process's part of it. */
static double projection_share(const job_share *share, const model_size *size) {
    int order = share->own.box.order;
    double bytes = 0;
    for (int n = 0; n < order; n++) bytes = fmax(bytes, contracted_bytes(share, size, n) * (double)share->parts[n]);
    return bytes / (double)size_product(order, share->parts);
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
    model_size size = {TENFOLD_TUCKER, 1, ranks};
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
    for (unsigned done = 0; done + 1 != 1U << order;) {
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

/* tucker_sweep, which leaves the tree for mode products where a large core's projections would not fit it. */
cost tucker_sweep_cost(const job_share *share, const model_size *size, bool is_exact) {
    int order = share->own.box.order;
    double projection = 0;
    for (int n = 0; n < order; n++) projection = fmax(projection, contracted_bytes(share, size, n));
    if (core_is_large(order, size->ranks) && 3 * projection > share->workspace_bytes) {
        cost mode = shrinking_cost(share, size->ranks, false);
        if (share->slab) mode.workspace_bytes += 2 * projection_share(share, size);
        return (cost){mode.workspace_bytes, order * mode.flops, order * mode.passes, order * mode.bytes_sent, 0};
    }
    cost sweep = tree_cost(share, size, true);
    sweep.workspace_bytes += projection + 4 * largest_factor_bytes(share, size);
    for (int n = 0; n < order; n++) sweep.bytes_sent += tucker_update_bytes(share, size, n, is_exact);
    return sweep;
}

/* What compress holds beside a solver's own workspace, and what it holds in its place. */
static double with_compression(const job_share *share, const int64_t *ranks, double core_copies, double workspace) {
    model_size size = {TENFOLD_TUCKER, 1, ranks};
    double core = (double)size_product(share->own.box.order, ranks) * number_bytes(share);
    return fmax(workspace, tucker_sweep_cost(share, &size, false).workspace_bytes) + model_bytes(share, &size) +
           core_copies * core;
}

void small_ranks(const plan *job, int64_t *ranks) {
    enum { GUESSED_RANK = 32 };
    for (int n = 0; n < job->order; n++)
        ranks[n] = min64(GUESSED_RANK, ceil_div(unfolding_side(job->order, job->shape, n), 8));
}

static cost tucker_cost(const job_share *share, const plan *job, const model_size *asked) {
    bool by_accuracy = job->by_accuracy;
    bool is_sequential = job->method == METHOD_STHOSVD;
    bool is_hooi = job->method == METHOD_HOOI;
    int64_t guessed[MAX_ORDER];
    int64_t ample[MAX_ORDER];
    small_ranks(job, guessed);
    const model_size *size = by_accuracy ? &(model_size){TENFOLD_TUCKER, 1, guessed} : asked;
    bool is_large = core_is_large(job->order, size->ranks);
    cost total =
        is_sequential ? shrinking_cost(share, size->ranks, true) : tucker_sweep_cost(share, size, is_hooi || is_large);
    if (job->method == METHOD_HOSVD)
        total = cost_in_turn(all_vectors_cost(share, size), shrinking_cost(share, size->ranks, false));
    else if (job->init == INIT_SVD)
        total.workspace_bytes = fmax(total.workspace_bytes, all_vectors_cost(share, size).workspace_bytes);
    else if (is_large || is_hooi || !by_accuracy)
        total.workspace_bytes = fmax(total.workspace_bytes, shrinking_cost(share, size->ranks, true).workspace_bytes);
    if (!by_accuracy && job->method == METHOD_AUTO && !share->listed &&
        hooi_ample_ranks(job->type, job->order, job->shape, size->ranks, ample))
        total.workspace_bytes = with_compression(share, ample, 1, total.workspace_bytes);
    total.workspace_bytes += (starts_of(job, 1) + 1) * model_bytes(share, size) + factors_bytes(share, size);
    return total;
}

/* The copies of the factors that a CP method holds beside the model. */
static double cp_method_copies(const plan *job) {
    if (job->method == METHOD_GD) return 1 + DESCENT_VECTORS;
    if (job->method == METHOD_LBFGS) return 1 + LBFGS_VECTORS;
    if (job->method == METHOD_GN) return 1 + GAUSS_NEWTON_VECTORS;
    return job->method == METHOD_ALS && !job->is_constrained ? 1 : 2;
}

/* factor_solve_constrained, on the mode where it holds most. */
static double constraints_bytes(const job_share *share, const plan *job) {
    double bytes = 0;
    if (!job->is_constrained && !job->has_fixed_modes) return 0;
    for (int n = 0; n < job->order; n++) {
        double factor = (double)(share->own.box.extent[n] * job->size.terms) * number_bytes(share);
        int64_t copies = size_product(job->order, share->parts) / share->parts[n];
        double smoothing = smooth_workspace_bytes(job->type, job->shape[n], job->size.terms, share->parts[n], copies);
        double gathered = (double)(job->shape[n] * (3 * job->size.terms + 8)) * number_bytes(share);
        const mode_constraint *limit = &job->constraints.modes[n];
        bytes = fmax(bytes, limit->unimodal ? gathered : limit->smooth > 0 ? smoothing : factor);
    }
    return bytes;
}

static cost cp_cost(const job_share *share, const plan *job, const model_size *size) {
    bool is_auto = job->method == METHOD_AUTO;
    bool alternates = is_auto || job->method == METHOD_ALS;
    bool solves_for_factors = alternates || job->method == METHOD_GN;
    bool chooses_rank = job->chooses_rank;
    double fits = chooses_rank ? starts_of(job, RANK_USUAL_STARTS) * (double)(size->terms + 1) / 2 : starts_of(job, 1);
    int64_t core_shape[MAX_ORDER];
    cost total = tree_cost(share, size, alternates);
    if (job->split_mode != NO_MODE) {
        fits *= 3;
        total.workspace_bytes += share_bytes(share) / 2;
    }
    if (chooses_rank) {
        for (int n = 0; n < job->order; n++) core_shape[n] = min64(size->terms, job->shape[n]);
        total.workspace_bytes += shrinking_cost(share, core_shape, false).workspace_bytes;
    }
    if (job->init == INIT_SVD)
        total.workspace_bytes = fmax(total.workspace_bytes, all_vectors_cost(share, size).workspace_bytes);
    total.workspace_bytes += (1 + models_held(job, fits, cp_method_copies(job))) * factors_bytes(share, size) +
                             (solves_for_factors ? 2 : 1) * largest_factor_bytes(share, size) +
                             (alternates ? job->order + 5 : 3 * job->order + 6) * gram_bytes(share, size);
    total.workspace_bytes += constraints_bytes(share, job);
    if (cp_core_shape(job, job->has_start, size->terms, core_shape))
        total.workspace_bytes = with_compression(share, core_shape, 3, total.workspace_bytes);
    return total;
}

static cost block_terms_cost(const job_share *share, const plan *job, const model_size *size) {
    bool is_newton = job->method == METHOD_GN;
    bool searches = job->init == INIT_AUTO || job->init == INIT_ALGEBRAIC;
    core_space space;
    cost total = tree_cost(share, size, !is_newton);
    if (size->kind == TENFOLD_LL1) total = cost_in_turn(total, maps_cost(share, size));
    if (job->init == INIT_SVD)
        total.workspace_bytes = fmax(total.workspace_bytes, all_vectors_cost(share, size).workspace_bytes);
    total.workspace_bytes +=
        models_held(job, starts_of(job, 1), is_newton ? 3 + GAUSS_NEWTON_VECTORS : 2) * model_bytes(share, size) +
        2 * largest_factor_bytes(share, size) + (2 * job->order + 3) * gram_bytes(share, size);
    for (int n = 0; n < job->order; n++) total.workspace_bytes += contracted_bytes(share, size, n);
    for (int n = 0; n < job->order && !is_newton; n++) total.bytes_sent += orthonormalising_bytes(share, size, n);
    if (searches && !job->has_start && btd_core_space(size, job->order, job->shape, &space))
        total.workspace_bytes = with_compression(share, space.ranks, 5, total.workspace_bytes);
    return total;
}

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

static cost solver_cost(const job_share *share, const plan *job) {
    const model_size *size = &job->size;
    if (job->size.kind == TENFOLD_CP) return cp_cost(share, job, size);
    if (job->size.kind != TENFOLD_TUCKER) return block_terms_cost(share, job, size);
    if (!job->is_constrained) return tucker_cost(share, job, size);
    cost total = block_terms_cost(share, job, size);
    total.workspace_bytes = fmax(total.workspace_bytes, tucker_cost(share, job, size).workspace_bytes);
    return total;
}

/* A CP fit of that rank beside the first model, with the rows' Gram matrices if entries are missing. */
static double listed_fit_bytes(const job_share *share, int64_t rank) {
    model_size size = {TENFOLD_CP, rank, NULL};
    double grams = share->listed->unlisted_are_missing ? (double)(rank + 1) / 2 + 2 : 0;
    return 4 * factors_bytes(share, &size) + grams * largest_factor_bytes(share, &size);
}

/* The start, the filling and its remainder, and Gauss-Newton in place of an alternating method. */
static double listed_workspace(const job_share *share, const plan *job, double solving) {
    const model_size *size = &job->size;
    bool has_gaps = share->listed->unlisted_are_missing;
    int64_t columns[MAX_ORDER];
    for (int n = 0; n < job->order; n++) columns[n] = columns_before(size, job->order, size->terms, n);
    double filling = has_gaps ? share_entries(share) * number_bytes(share) + 2 * model_bytes(share, size) : 0;
    if (size->kind != TENFOLD_CP)
        return !has_gaps ? solving
                         : solving + filling + GAUSS_NEWTON_VECTORS * model_bytes(share, size) +
                               listed_fit_bytes(share, first_fill_rank(job->order, columns));
    bool alternates = job->method == METHOD_AUTO || job->method == METHOD_ALS;
    int64_t rank = cp_starts_pruned(job, has_gaps) ? cp_overcomplete_rank(size->terms, has_gaps) : size->terms;
    return fmax(solving + (alternates ? 0 : filling),
                listed_fit_bytes(share, rank) + (rank > size->terms ? factors_bytes(share, size) : 0));
}

cost cost_of(const job_share *share, const plan *job) {
    cost total = solver_cost(share, job);
    if (share->listed) total.workspace_bytes = listed_workspace(share, job, total.workspace_bytes);
    return total;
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
