/* The most memory that a job can take, whatever its data turn out to be. */
#include <limits.h>
#include <math.h>

#include "job/cost/cost.h"
#include "kernels/gaps.h"
#include "model/observed/grams.h"
#include "solve/missing/regularised.h"
#include "solve/search/search.h"
#include "tensor/unfolding.h"

/* With nothing to leave out, ST-HOSVD holds a product beside the one before it, all the singular vectors of a mode from
 * a QR, and then the core beside its cut and what measuring that expands. Iterating adds the core's copies. */
static double full_ranks_bytes(const job_share *share, const plan *job) {
    enum { ITERATING_COPIES = 4, FACTOR_COPIES = 4, QR_SQUARES = 8 };
    int64_t ranks[MAX_ORDER];
    model_size size = TUCKER_SIZE(ranks);
    double square = 0;
    for (int n = 0; n < job->order; n++) {
        ranks[n] = unfolding_side(job->order, job->shape, n);
        square = fmax(square, pow((double)ranks[n], 2) * number_bytes(share));
    }
    double iterating = plan_iterates(job) ? ITERATING_COPIES : 0;
    double packing = job->packs ? 2 : 0; /* the core against the quantised factors, and one more trial's */
    return (3 + iterating + packing) * share_bytes(share) + FACTOR_COPIES * factors_bytes(share, &size) +
           QR_SQUARES * square;
}

/* The sweeps that guess the gaps have a few more columns than the model. */
static void guessing_ranks(const plan *job, int64_t *ranks) {
    for (int n = 0; n < job->order; n++) {
        int64_t columns = columns_before(&job->size, job->order, job->size.terms, n);
        ranks[n] = min64(job->shape[n], oversampled_rank(columns));
    }
    if (!kind_of(&job->size)->has_one_term) compression_limit_ranks(job->order, (int64_t[MAX_ORDER]){0}, ranks);
}

static double guessing_bytes(const job_share *share, const plan *job) {
    int64_t ranks[MAX_ORDER];
    model_size size = TUCKER_SIZE(ranks);
    guessing_ranks(job, ranks);
    return tucker_sweep_cost(share, &size, false).workspace_bytes + 3 * factors_bytes(share, &size);
}

/* The regularised model with its Gram matrices and its list of entries, where the prior or the guess may ask for it. */
static double regularised_bytes(const job_share *share, const plan *job) {
    enum { MODEL_COPIES = 5, LIST_COPIES = 3 };
    int64_t ranks[MAX_ORDER];
    guessing_ranks(job, ranks);
    if (!job->shrinks && !regularised_spans(job, ranks)) return 0;
    model_size size = CP_SIZE(job->order + regularised_rank(job));
    return (double)(size.terms + WIDEST_VECTOR + MODEL_COPIES) * factors_bytes(share, &size) +
           fmin(regularised_entries(job), share_entries(share)) *
               (double)(LIST_COPIES * listed_bytes(job->order, dtype_wide(job->type)));
}

/* The mask, the guess and its copies, and the Gram matrices of each row with the tables that they are summed from. */
static double gaps_bytes(const job_share *share, const plan *job) {
    const model_size *size = &job->size;
    enum { MODEL_COPIES = 5 };
    double bytes = share_entries(share) / CHAR_BIT + MODEL_COPIES * model_bytes(share, size);
    if (!kind_of(size)->has_cores && observed_grams_fit(job->order, job->shape, size->terms))
        bytes += (double)(size->terms + WIDEST_VECTOR) * factors_bytes(share, size);
    for (int n = 0; n < job->order; n++)
        if (job->constraints.modes[n].unimodal)
            bytes += (double)job->shape[n] * (double)pair_index(0, size->terms) * number_bytes(share);
    return bytes;
}

static bool may_search_whole_tensor(const plan *job) {
    return !job->by_accuracy && job->is_auto && search_is_small(job->type, job->order, job->shape, 0);
}

/* What cost_of leaves out, so that it refuses no job that could run: a search's copy of a small tensor with its
 * contractions, a second start under constraints, and the copies that a QR makes of a factor with spare columns. */
static double occasional_bytes(const job_share *share, const plan *job) {
    const double searching_copies = 1.5;
    enum { FREE_COPIES = 2, CONSTRAINED_COPIES = 6 };
    double copy = (double)size_product(job->order, job->shape) * number_bytes(share);
    return (may_search_whole_tensor(job) ? searching_copies * copy : 0) +
           (job->is_constrained ? CONSTRAINED_COPIES : FREE_COPIES) * largest_factor_bytes(share, &job->size);
}

/* Between processes, exchanges and MPI's reductions have two buffers each, and a large core's unfolding is summed
 * whole.
 */
static double traffic_bytes(const job_share *share, const plan *job, double workspace) {
    const double buffers = 4;
    int64_t processes = size_product(job->order, share->parts);
    double core = kind_of(&job->size)->has_one_term ? (double)size_product(job->order, job->size.ranks) : 0;
    return processes == 1 ? 0 : fmin(buffers * PIECE_BYTES, workspace) + fmin(core * number_bytes(share), workspace);
}

static double solving_bytes(const job_share *share, const plan *job, bool may_have_gaps) {
    double bytes = cost_of(share, job).workspace_bytes;
    if (job->by_accuracy) return fmax(bytes, full_ranks_bytes(share, job));
    if (may_have_gaps)
        bytes = fmax(bytes, guessing_bytes(share, job)) + gaps_bytes(share, job) + regularised_bytes(share, job);
    return bytes + occasional_bytes(share, job);
}

/* Any process may make attempts on a copy of a small tensor, and then needs what it would if it were alone. */
static double searching_bytes(const job_share *share, const plan *job, bool may_have_gaps) {
    int64_t uncut[MAX_ORDER];
    if (!may_search_whole_tensor(job)) return 0;
    for (int n = 0; n < job->order; n++) uncut[n] = 1;
    job_share whole = share_on_grid(job, share->own.storage, uncut, 0);
    return solving_bytes(&whole, job, may_have_gaps);
}

/* The offset, and the pivots, sums and counts that it comes from. */
static double scaling_bytes(const job_share *share, const plan *job) {
    enum { ARRAYS = 4 };
    box cells = box_collapse(share->own.box, job->centred_modes);
    return job->centred_modes ? ARRAYS * shape_places(cells.order, cells.extent) * number_bytes(share) : 0;
}

/* Sorting the entries comes before the solver's work. */
static double listed_bytes_beside(const job_share *share, const plan *job) {
    enum { SORTING_BYTES = 12 }; /* for each entry */
    return fmax(SORTING_BYTES * share_entries(share),
                cost_of(share, job).workspace_bytes + 2 * largest_factor_bytes(share, &job->size));
}

double cost_most_workspace(const job_share *share, const plan *job, bool may_have_gaps) {
    const double most_kept = 32e6; /* of what is freed, malloc keeps the blocks under this size */
    const double kept_share = 0.125;
    double bytes = share->listed
                       ? listed_bytes_beside(share, job)
                       : fmax(solving_bytes(share, job, may_have_gaps), searching_bytes(share, job, may_have_gaps));
    return bytes + scaling_bytes(share, job) + traffic_bytes(share, job, bytes) + fmin(kept_share * bytes, most_kept);
}
