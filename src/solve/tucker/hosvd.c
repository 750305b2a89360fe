/* The higher-order SVD (De Lathauwer, De Moor and Vandewalle, 2000), and its sequentially truncated form
 * (Vannieuwenhoven, Vandebril and Meerbergen, 2012). For each mode n,
 *
 *     HOSVD:     Uₙ = the leading left singular vectors of X₍ₙ₎;    at the end G = X ×ₙ Uₙᴴ over all modes
 *     ST-HOSVD:  Uₙ = those of Y₍ₙ₎,    Y ← Y ×ₙ Uₙᴴ;              Y is X at first, and G at the end */
#include "solve/tucker/hosvd.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "dist/collectives.h"
#include "solve/cost/shrinking.h"
#include "solve/subspace/sweep.h"
#include "tensor/product.h"
#include "tensor/spectrum.h"

/* What a mode's vectors are taken from: the data, or what ST-HOSVD has left of it. */
typedef struct operand {
    slabs x;
    const tensor *product; /* NULL for the data */
} operand;

static tenfold_status find_squares(const run *r, const operand *from, double *squares) {
    *squares = r->problem.data->norm * r->problem.data->norm;
    return from->product ? tensor_squares(from->product, squares) : TENFOLD_OK;
}

/* What is decided with a factor, as a checkpoint holds it. */
enum { RANK, DISCARDED, CHOICE_LENGTH };

static tenfold_status compute_factor(const run *r, pool *owner, const operand *from, int mode, const truncation *goal,
                                     double spent, double *choice, factor *u) {
    enum { PARTS = 4, PARTS_FOR_PACKING = 32 };
    SCOPED_POOL(scratch);
    slabs x = from->x;
    double squares = 0;
    spectrum s;
    if (goal->ranks) {
        choice[RANK] = (double)goal->ranks[mode];
        TRY(factor_create(owner, &x.layout->modes[mode], x.type, goal->ranks[mode], u));
        return from->product ? tensor_leading_vectors(x, mode, u, NULL)
                             : data_leading_vectors(r->problem.data, mode, u);
    }
    /* Keeps more columns than the error needs, so that the ranks can be cut jointly afterwards. On noise that would
     * keep nearly all of them, so it stops at twice the least rank: noise that one mode drops is gone from the
     * others too. On seven real fields, packed models shrank by 2% as the share of the error spent here fell to a
     * 16th, and no more beyond a 32nd. */
    double share = fmin(goal->budget / ((goal->is_for_packing ? PARTS_FOR_PACKING : PARTS) * x.layout->order),
                        goal->budget - spent);
    double most = goal->is_cautious ? share : goal->budget - spent;
    TRY(find_squares(r, from, &squares));
    TRY(tensor_spectrum(&scratch, x, mode, squares, most, &s));
    choice[RANK] = (double)min64(spectrum_rank(&s, share), 2 * spectrum_rank(&s, most) + 2);
    choice[DISCARDED] = spectrum_tail(&s, (int64_t)choice[RANK]);
    TRY(team_share(x.layout->team, CHOICE_LENGTH * sizeof *choice, choice));
    TRY(factor_create(owner, &x.layout->modes[mode], x.type, (int64_t)choice[RANK], u));
    return spectrum_vectors(&s, u);
}

static tenfold_status restore_factor(const section *on, slabs x, int mode, const truncation *goal, double *choice,
                                     factor *u) {
    TRY(keep_numbers(on, "choice", CHOICE_LENGTH, choice));
    bool is_rank = choice[RANK] >= 1 && choice[RANK] <= (double)x.layout->shape[mode];
    if (!is_rank || (goal->ranks && choice[RANK] != (double)goal->ranks[mode]))
        return INVALID("the checkpoint is damaged: it gives mode %d a rank of %g", mode, choice[RANK]);
    return factor_create(on->owner, &x.layout->modes[mode], x.type, (int64_t)choice[RANK], u);
}

/* One mode's factor from the operand, or from the checkpoint. Adds the squares that it leaves out to `spent`. */
static tenfold_status find_factor(run *r, const section *outer, const operand *from, int mode, const truncation *goal,
                                  bool pauses, double *spent, factor *u) {
    section on = section_within(outer, numbered_text("mode", mode).text, NULL);
    bool is_new = !section_holds(&on, "choice");
    double *choice = NULL;
    TRY(POOL_NEW(on.owner, CHOICE_LENGTH, &choice));
    if (is_new) {
        TRY(compute_factor(r, on.owner, from, mode, goal, *spent, choice, u));
        TRY(keep_numbers(&on, "choice", CHOICE_LENGTH, choice));
    } else {
        TRY(restore_factor(&on, from->x, mode, goal, choice, u));
    }
    TRY(keep_factor(&on, "vectors", u));
    *spent += choice[DISCARDED];
    return is_new && pauses ? run_pause(r, "finding singular vectors") : TENFOLD_OK;
}

static tenfold_status model_of_factors(pool *owner, const run *r, const factor *factors, model *result) {
    int64_t ranks[MAX_ORDER] = {0};
    int order = r->problem.data->layout.order;
    for (int n = 0; n < order; n++) ranks[n] = factors[n].local.columns;
    TRY(tucker_create(owner, r, ranks, result));
    for (int n = 0; n < order; n++) matrix_copy(result->factors[n].local, factors[n].local);
    return TENFOLD_OK;
}

static tenfold_status truncate_each_mode(pool *owner, run *r, const section *on, const truncation *goal,
                                         model *result) {
    operand data = {data_slabs(r->problem.data), NULL};
    int order = r->problem.data->layout.order;
    factor factors[MAX_ORDER] = {0};
    for (int n = 0; n < order; n++) {
        double spent = 0;
        TRY(find_factor(r, on, &data, n, goal, n < order - 1, &spent, &factors[n]));
    }
    TRY(model_of_factors(owner, r, factors, result));
    return tucker_project(r->problem.data, result);
}

/* The error is sure to be within a budget only if the truncation is cautious, which is the second try. */
static tenfold_status truncate_apart(pool *owner, run *r, const section *outer, const truncation *goal, model *result,
                                     double *spent) {
    SCOPED_POOL(latest);
    truncation attempt = *goal;
    if (goal->ranks) return truncate_each_mode(owner, r, outer, goal, result);
    for (int number = 0; number < 2; number++) {
        attempt.is_cautious = number > 0;
        section on = section_within(outer, attempt.is_cautious ? "cautious" : "greedy", NULL);
        pool_release(&latest);
        TRY(truncate_each_mode(&latest, r, &on, &attempt, result));
        TRY(tucker_residual(r, result, spent));
        if (*spent <= goal->budget) break;
    }
    pool_adopt(owner, &latest);
    return TENFOLD_OK;
}

/* It is made beside a slab's product, and the next one is made beside it. */
static bool product_fits(const dataset *data, const int64_t *shape) {
    layout on = data->layout;
    memcpy(on.shape, shape, sizeof on.shape);
    box largest = layout_largest_box(&on);
    return 2 * (double)box_size(&largest) * (double)dtype_bytes(data->type) <= data->spare_bytes;
}

/* A resumed run repeats the products, which cost little beside the Gram matrices and would make a checkpoint large.
 * Until a product fits in memory, the factors come from the data itself. That overstates what they leave out. */
static tenfold_status truncate_in_sequence(pool *owner, run *r, const section *on, const truncation *goal,
                                           model *result, double *spent) {
    SCOPED_POOL(latest);
    int order = r->problem.data->layout.order;
    int64_t shape[MAX_ORDER];
    operand from = {data_slabs(r->problem.data), NULL};
    tensor rest;
    factor factors[MAX_ORDER] = {0};
    unsigned done = 0;
    memcpy(shape, r->problem.data->layout.shape, sizeof shape);
    data_release_cache(r->problem.data);
    *spent = 0;
    for (int step = 0; step < order; step++) {
        SCOPED_POOL(next);
        int mode = sthosvd_next_mode(order, shape, goal->ranks, done);
        TRY(find_factor(r, on, &from, mode, goal, step < order - 1, spent, &factors[mode]));
        done |= 1U << mode;
        shape[mode] = factors[mode].local.columns;
        if (!from.product && step < order - 1 && !product_fits(r->problem.data, shape)) continue;
        TRY(from.product ? tensor_project(&next, &rest, mode, &factors[mode], &rest)
                         : data_multiply(&next, r->problem.data, factors, done, &rest));
        from = (operand){tensor_slabs(&rest), &rest};
        pool_release(&latest);
        pool_adopt(&latest, &next);
    }
    TRY(model_of_factors(owner, r, factors, result));
    return tucker_set_core(result, &rest);
}

static method_cost cost_apart(const job_share *share, const plan *job, const model_size *size) {
    (void)job;
    return (method_cost){.iteration =
                             cost_in_turn(all_vectors_cost(share, size), shrinking_cost(share, size->ranks, false))};
}

static method_cost cost_in_sequence(const job_share *share, const plan *job, const model_size *size) {
    (void)job;
    return (method_cost){.iteration = shrinking_cost(share, size->ranks, true)};
}

const method tucker_hosvd = {"hosvd", .cost = cost_apart, .direct = truncate_apart};
const method tucker_sthosvd = {"sthosvd", .cost = cost_in_sequence, .direct = truncate_in_sequence,
                               .needs_slabs = "--method sthosvd"};
