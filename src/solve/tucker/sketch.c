#include "solve/tucker/sketch.h"

#include "solve/cost/shrinking.h"
#include "solve/subspace/sweep.h"
#include "solve/tucker/cut.h"
#include "tensor/unfolding.h"

/* Up to the first width, a pass costs little more than reading the tensor. */
enum { LEAST_WIDTH = 8, FIRST_WIDTH = 32 };

/* How far the search has come, as a checkpoint holds it. */
enum { FAILURES, SUCCEEDED, SPENT, STATE_LENGTH };

static void ranks_of_width(const layout *on, int64_t width, int64_t *ranks) {
    for (int n = 0; n < on->order; n++) ranks[n] = min64(width, unfolding_side(on->order, on->shape, n));
}

bool sketch_is_worth_trying(int order, const int64_t *shape, const int64_t *ranks) {
    enum { SIDE_FOR_EACH_COLUMN = 8 }; /* a wider sketch saves too little of a Gram matrix */
    int64_t side = unfolding_side(order, shape, sthosvd_next_mode(order, shape, NULL, 0));
    for (int n = 0; n < order; n++)
        if (SIDE_FOR_EACH_COLUMN * ranks[n] > side) return false;
    return !core_is_large(order, ranks);
}

static bool is_worth_trying(const layout *on, int64_t width) {
    int64_t ranks[MAX_ORDER];
    ranks_of_width(on, width, ranks);
    return sketch_is_worth_trying(on->order, on->shape, ranks);
}

/* A sketch's last columns are its least accurate, and a cut that needs them might be smaller with more to choose from.
 */
static tenfold_status has_spare_columns(const model *m, double slack, bool *has) {
    enum { WIDTH_FOR_EACH_SPARE = 8 };
    int64_t needed[MAX_ORDER];
    TRY(cut_choose(m, m->layout.shape, slack, needed));
    *has = true;
    for (int n = 0; n < m->layout.order; n++) {
        int64_t width = m->size.ranks[n];
        *has &= width == unfolding_side(m->layout.order, m->layout.shape, n) ||
                needed[n] <= width - max64(2, width / WIDTH_FOR_EACH_SPARE);
    }
    return TENFOLD_OK;
}

static tenfold_status try_sketch(run *r, const model *m, double share, double *state) {
    enum { MOST_GAIN_OF_A_SWEEP = 4, ROUNDINGS = 64 };
    sweep_report report;
    bool succeeded = false;
    TRY(tucker_randomise(m, run_key(r, "sketch", (int64_t)state[FAILURES])));
    TRY(tucker_sweep(r->problem.data, m, SKETCH_SWEEP, &report));
    double total = r->problem.data->norm * r->problem.data->norm;
    double budget = share * r->problem.data->norm * r->problem.data->norm;
    if (total - report.squares <= MOST_GAIN_OF_A_SWEEP * budget + ROUNDINGS * dtype_epsilon(m->type) * total) {
        TRY(tucker_sweep(r->problem.data, m, SUBSPACE_SWEEP, &report));
        TRY(tucker_residual(r, m, &state[SPENT]));
        if (state[SPENT] <= budget) TRY(has_spare_columns(m, budget - state[SPENT], &succeeded));
    }
    state[succeeded ? SUCCEEDED : FAILURES]++;
    return TENFOLD_OK;
}

tenfold_status sketch_to_budget(run *r, const section *on, double share, model *result, double *spent, bool *found) {
    const layout *of = &r->problem.data->layout;
    double *state = NULL;
    TRY(POOL_NEW(on->owner, STATE_LENGTH, &state));
    TRY(keep_numbers(on, "sketching", STATE_LENGTH, state));
    int64_t width = FIRST_WIDTH;
    while (width > LEAST_WIDTH && !is_worth_trying(of, width)) width /= 2;
    *found = false;
    for (int attempt = 0; !*found && is_worth_trying(of, width); attempt++, width *= 2) {
        SCOPED_POOL(scratch);
        int64_t ranks[MAX_ORDER];
        if (attempt < state[FAILURES]) continue;
        bool is_new = state[SUCCEEDED] == 0;
        ranks_of_width(of, width, ranks);
        TRY(tucker_create(&scratch, r, ranks, result));
        if (is_new) TRY(try_sketch(r, result, share, state));
        *found = state[SUCCEEDED] != 0;
        if (!*found) TRY(run_pause(r, "sketching"));
        if (*found) pool_adopt(on->owner, &scratch);
    }
    *spent = state[SPENT];
    return *found ? keep_model(on, "sketch", result) : TENFOLD_OK;
}
