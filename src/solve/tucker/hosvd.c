#include "solve/tucker/hosvd.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "dist/collectives.h"
#include "solve/subspace/sweep.h"
#include "tensor/product.h"
#include "tensor/spectrum.h"

/* What a mode's vectors are taken from: the data, or what ST-HOSVD has left of it. */
typedef struct operand {
    slabs x;
    const tensor *product; /* NULL for the data */
} operand;

static tenfold_status find_squares(const run *r, const operand *from, double *squares) {
    *squares = r->data->norm * r->data->norm;
    return from->product ? tensor_squares(from->product, squares) : TENFOLD_OK;
}

/* What is decided with a factor, as a checkpoint holds it. */
enum { RANK, DISCARDED, CHOICE_LENGTH };

static tenfold_status compute_factor(const run *r, pool *owner, const operand *from, int mode, const truncation *goal,
                                     double spent, double *choice, factor *u) {
    SCOPED_POOL(scratch);
    slabs x = from->x;
    double squares = 0;
    spectrum s;
    if (goal->ranks) {
        choice[RANK] = (double)goal->ranks[mode];
        TRY(factor_create(owner, &x.layout->modes[mode], x.type, goal->ranks[mode], u));
        return from->product ? tensor_leading_vectors(x, mode, u, NULL) : data_leading_vectors(r->data, mode, u);
    }
    /* Keeps more columns than the error needs, so that the ranks can be cut jointly afterwards. On noise that would
     * keep nearly all of them, so it stops at twice the least rank: noise that one mode drops is gone from the
     * others too. On seven real fields, packed models shrank by 2% as the share of the error spent here fell to a
     * 16th, and no more beyond a 32nd. */
    double share = fmin(goal->budget / ((goal->is_for_packing ? 32 : 4) * x.layout->order), goal->budget - spent);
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
    int order = r->data->layout.order;
    for (int n = 0; n < order; n++) ranks[n] = factors[n].local.columns;
    TRY(tucker_create(owner, r, ranks, result));
    for (int n = 0; n < order; n++) matrix_copy(result->factors[n].local, factors[n].local);
    return TENFOLD_OK;
}

tenfold_status tucker_hosvd(pool *owner, run *r, const section *on, const truncation *goal, model *result) {
    operand data = {data_slabs(r->data), NULL};
    int order = r->data->layout.order;
    factor factors[MAX_ORDER] = {0};
    for (int n = 0; n < order; n++) {
        double spent = 0;
        TRY(find_factor(r, on, &data, n, goal, n < order - 1, &spent, &factors[n]));
    }
    TRY(model_of_factors(owner, r, factors, result));
    return tucker_project(r, result);
}

/* For each entry, a mode costs its Gram matrix and its product, and makes all later modes cheaper by what it removes.
 * The least cost for each part removed goes first. A large product is also priced for the memory that it takes. */
int sthosvd_next_mode(int order, const int64_t *shape, const int64_t *ranks, unsigned done) {
    enum { MEMORY_PRICE = 2000, USUAL_RANK = 16 };
    int best = 0;
    double least = INFINITY;
    for (int n = 0; n < order; n++) {
        if (done & 1U << n) continue;
        int64_t side = unfolding_side(order, shape, n);
        double rank = (double)(ranks ? ranks[n] : min64(side, max64(USUAL_RANK, side / 8)));
        double left = rank / (double)shape[n];
        double cost = ((double)side + 2 * rank + MEMORY_PRICE * left) / (1.001 - left);
        if (cost >= least) continue;
        best = n;
        least = cost;
    }
    return best;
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
tenfold_status tucker_sthosvd(pool *owner, run *r, const section *on, const truncation *goal, model *result,
                              double *spent) {
    SCOPED_POOL(latest);
    int order = r->data->layout.order;
    int64_t shape[MAX_ORDER];
    operand from = {data_slabs(r->data), NULL};
    tensor rest;
    factor factors[MAX_ORDER] = {0};
    unsigned done = 0;
    memcpy(shape, r->data->layout.shape, sizeof shape);
    data_release_cache(r->data);
    *spent = 0;
    for (int step = 0; step < order; step++) {
        SCOPED_POOL(next);
        int mode = sthosvd_next_mode(order, shape, goal->ranks, done);
        TRY(find_factor(r, on, &from, mode, goal, step < order - 1, spent, &factors[mode]));
        done |= 1U << mode;
        shape[mode] = factors[mode].local.columns;
        if (!from.product && step < order - 1 && !product_fits(r->data, shape)) continue;
        TRY(from.product ? tensor_project(&next, &rest, mode, &factors[mode], &rest)
                         : data_multiply(&next, r->data, factors, done, &rest));
        from = (operand){tensor_slabs(&rest), &rest};
        pool_release(&latest);
        pool_adopt(&latest, &next);
    }
    TRY(model_of_factors(owner, r, factors, result));
    return tucker_set_core(result, &rest);
}
