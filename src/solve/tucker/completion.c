/* A coast that is filled with a constant is an edge, which takes many columns. So the gaps get the values that minimise
 * Σₙ log det(X₍ₙ₎ X₍ₙ₎ᴴ + τ² I), a smooth stand-in for the ranks (Mohan and Fazel, JMLR 13, 2012). Each step fills them
 * from the tensor's own Tucker model, with the core shrunk by
 *
 *     g ← g / (1 + τ² Σₙ 1 / σₙ²),
 *
 * where σₙ is the norm of the entry's slice in mode n. τ starts large and falls whenever the gaps have settled, so that
 * no column is let in while it could still fit the filling's own errors. */
#include "solve/tucker/completion.h"

#include <math.h>

#include "base/text.h"
#include "data/gaps.h"
#include "linalg/fibre.h"
#include "solve/subspace/sweep.h"
#include "solve/tucker/oversampled.h"
#include "tensor/algebra.h"

/* The *level* is the share of ‖X‖² that a step's model may lose. These were chosen on smooth and on real fields under a
 * land mask, for the size of the final model: halving τ² or the settled share gained under 5% for half as many steps
 * again. */
static const double FIRST_LEVEL = 1.0 / 16;
static const double TAU_SQUARED_IN_LEVEL = 1.0 / 30;
static const double SETTLED_IN_LEVEL = 0.05;
enum { MOST_STEPS_ON_LEVEL = 16 };

/* What a checkpoint holds beside the two latest models. */
enum { STEPS, LEVEL, STEPS_ON_LEVEL, RESIDUAL, IS_DONE, STATE_LENGTH };

/* A step's model, in a section of its own, since the ranks change. */
typedef struct step_model {
    pool memory;
    section on;
    model m;
    double ranks[MAX_ORDER];
} step_model;

static tenfold_status shrink_core(const model *m, double tau_squared) {
    SCOPED_POOL(scratch);
    tensor core = model_core(m, 0);
    int64_t parts = dtype_parts(m->type);
    double *weights[MAX_ORDER] = {0};
    fibre_values g;
    for (int n = 0; n < core.layout.order; n++) {
        TRY(POOL_NEW(&scratch, core.layout.shape[n], &weights[n]));
        TRY(tensor_slice_squares(&core, n, weights[n]));
        for (int64_t j = 0; j < core.layout.shape[n]; j++) weights[n][j] = tau_squared / weights[n][j];
    }
    for (fibre along = fibre_first(&core.local); along.count > 0; fibre_next(&along)) {
        const double *own = weights[along.mode] + along.index[along.mode];
        double others = 1;
        for (int n = 0; n < core.layout.order; n++) others += n == along.mode ? 0 : weights[n][along.index[n]];
        fibre_load(&along, &core.local, g);
        for (int64_t i = 0; i < along.count; i++)
            for (int64_t k = 0; k < parts; k++) g[parts * i + k] /= others + own[i];
        fibre_store(&along, g, &core.local);
    }
    return TENFOLD_OK;
}

static tenfold_status find_shrunk_model(pool *owner, dataset *complete, double budget, model *result) {
    SCOPED_POOL(scratch);
    SCOPED_POOL(memory);
    run *inner = NULL;
    model oversampled;
    double spent = 0;
    TRY(run_create(&scratch, least_squares(complete), NULL, (stop_rules){0}, &inner));
    TRY(find_oversampled_model(&memory, inner, budget / (complete->norm * complete->norm), &oversampled, &spent));
    data_release_cache(complete);
    TRY(shrink_core(&oversampled, TAU_SQUARED_IN_LEVEL * budget));
    return model_clone(owner, &oversampled, result);
}

static void move_level(double *state, double change, double share) {
    const double least_ratio = 0.1; /* of a level to the one before */
    double unsettled = change / (SETTLED_IN_LEVEL * state[LEVEL]);
    state[STEPS]++;
    if (!(unsettled < 1) && ++state[STEPS_ON_LEVEL] < MOST_STEPS_ON_LEVEL) return;
    state[STEPS_ON_LEVEL] = 0;
    state[IS_DONE] = state[LEVEL] <= share;
    state[LEVEL] = fmax(share, state[LEVEL] * fmax(least_ratio, fmin(unsettled, 0.5)));
}

/* Refills the gaps from the next model. The distance that they move is the error that the latest model has in them. */
static tenfold_status take_step(run *r, const model *earlier, const model *latest, step_model *next, double *state,
                                double share) {
    const double most_momentum = 0.95;
    const double steps_to_half = 4; /* of the momentum */
    double total = r->problem.data->norm * r->problem.data->norm;
    double sums[2] = {0, INFINITY};
    dataset complete;
    if (earlier)
        TRY(data_fill(
            r->problem.data,
            (filling){earlier, .momentum = fmin(most_momentum, state[STEPS] / (state[STEPS] + steps_to_half))}));
    data_invalidate_all(r->problem.data);
    TRY(dataset_as_complete(r->problem.data, &complete));
    TRY(find_shrunk_model(&next->memory, &complete, state[LEVEL] * total, &next->m));
    TRY(data_residual(r->problem.data, &next->m, true, &sums[0]));
    if (latest) TRY(data_residual(&complete, latest, false, &sums[1]));
    move_level(state, (sums[1] - state[RESIDUAL]) / total, share);
    state[RESIDUAL] = sums[0];
    return TENFOLD_OK;
}

/* Makes the model first, if it is to come from the checkpoint. */
static tenfold_status keep_step(const run *r, const section *outer, int64_t number, step_model *step) {
    const layout *on = &r->problem.data->layout;
    int64_t ranks[MAX_ORDER] = {0};
    step->on = section_within(outer, numbered_text("step", number).text, NULL);
    for (int n = 0; step->m.cores && n < on->order; n++) step->ranks[n] = (double)step->m.size.ranks[n];
    TRY(keep_numbers(&step->on, "ranks", on->order, step->ranks));
    for (int n = 0; n < on->order; n++) {
        if (!(step->ranks[n] >= 1 && step->ranks[n] <= (double)on->shape[n]))
            return INVALID("the checkpoint's filling of the gaps is damaged");
        ranks[n] = (int64_t)step->ranks[n];
    }
    if (!step->m.cores) TRY(tucker_create(&step->memory, r, ranks, &step->m));
    return keep_model(&step->on, "model", &step->m);
}

static void drop_step(step_model *step) {
    section_forget(&step->on);
    pool_release(&step->memory);
    *step = (step_model){0};
}

enum { KEPT_STEPS = 3 };

static step_model *step_at(step_model *steps, int64_t number) {
    return &steps[(number + KEPT_STEPS) % KEPT_STEPS];
}

static const model *model_at(step_model *steps, int64_t number) {
    return number >= 1 ? &step_at(steps, number)->m : NULL;
}

tenfold_status complete_for_compression(run *r, double share) {
    section on = section_within(&r->section, "completion", NULL);
    step_model *steps = NULL;
    double *state = NULL;
    TRY(POOL_NEW(on.owner, KEPT_STEPS, &steps));
    for (int i = 0; i < KEPT_STEPS; i++) TRY(pool_enclose(on.owner, &steps[i].memory));
    TRY(POOL_NEW(on.owner, STATE_LENGTH, &state));
    state[LEVEL] = fmax(share, FIRST_LEVEL);
    TRY(keep_numbers(&on, "state", STATE_LENGTH, state));
    if (!(state[STEPS] >= 0 && state[STEPS] < INT32_MAX && state[LEVEL] > 0))
        return INVALID("the checkpoint's filling of the gaps is damaged");
    int64_t done = (int64_t)state[STEPS];
    for (int64_t number = max64(1, done - (state[IS_DONE] == 0)); number <= done; number++)
        TRY(keep_step(r, &on, number, step_at(steps, number)));
    TRY(done > 0 ? data_fill(r->problem.data, (filling){.model = model_at(steps, done)})
                 : gaps_fill_with_mean(r->problem.data));
    while (state[IS_DONE] == 0 && !(r->monitor && r->monitor->is_asked_to_stop)) {
        TRY(take_step(r, model_at(steps, done - 1), model_at(steps, done), step_at(steps, done + 1), state, share));
        done++;
        TRY(keep_step(r, &on, done, step_at(steps, done)));
        drop_step(step_at(steps, done - 2));
        if (state[IS_DONE] != 0) drop_step(step_at(steps, done - 1));
        TRY(run_pause(r, "filling gaps"));
    }
    for (int i = 0; !on.store && i < KEPT_STEPS; i++) drop_step(&steps[i]);
    data_invalidate_all(r->problem.data);
    return TENFOLD_OK;
}
