/* A sparse tensor's components are mostly local: a busy user, a route, a topic. A random start misses some, and no
 * sweep trades one component for another. So the model gets more of them for a while, and then loses those that matter
 * least. Among zeros the new ones grow from entries that are badly fitted. Among gaps all come from singular vectors.
 */
#include "solve/cp/pruned.h"

#include <float.h>
#include <math.h>

#include "base/text.h"
#include "linalg/factorise.h"
#include "solve/cp/als.h"
#include "solve/cp/start.h"
#include "solve/missing/regularised.h"

static const stop_rules ROUGH_FIT = {25, .tol = 1e-4, .target_error = 1e-4};

int64_t cp_overcomplete_rank(int64_t rank) {
    enum { LEAST_SPARE = 3, RANK_FOR_EACH_SPARE = 4 };
    return rank + max64(LEAST_SPARE, rank / RANK_FOR_EACH_SPARE);
}

/* With G for the components' inner products, leaving out component j and weighing the others anew adds 1 / G⁻¹[j, j]
 * to the squared error. `scales` follows the new weights, in units of the old. */
static void drop_cheapest(matrix inverse, double *scales, bool *is_dropped) {
    int64_t j = 0;
    double least = INFINITY;
    for (int64_t k = 0; k < inverse.rows; k++) {
        double cost = scales[k] * scales[k] / creal(matrix_get(inverse, k, k));
        if (is_dropped[k] || !(cost < least || is_dropped[j])) continue;
        least = cost;
        j = k;
    }
    is_dropped[j] = true;
    for (int64_t k = 0; k < inverse.rows; k++) {
        if (is_dropped[k]) continue;
        double ratio = creal(matrix_get(inverse, k, j) / matrix_get(inverse, j, j));
        scales[k] -= ratio * scales[j];
        matrix_axpby(-ratio, matrix_rows(inverse, j, 1), 1, matrix_rows(inverse, k, 1));
    }
}

static tenfold_status invert_cosines(pool *owner, const model *overcomplete, matrix *inverse) {
    SCOPED_POOL(scratch);
    const double ridge = 1e-8; /* which makes twins merely cheap */
    int64_t rank = overcomplete->size.terms;
    matrix gram;
    matrix cosines;
    matrix root;
    TRY(matrix_create(&scratch, dtype_wide(overcomplete->type), rank, rank, &gram));
    TRY(matrix_clone(&scratch, gram, &cosines));
    matrix_fill(cosines, 1);
    for (int n = 0; n < overcomplete->layout.order; n++) {
        TRY(factor_cross(&overcomplete->factors[n], &overcomplete->factors[n], gram));
        matrix_hadamard(cosines, gram);
    }
    TRY(matrix_convert(&scratch, cosines, PLAIN, TENFOLD_FLOAT64, &cosines));
    TRY(matrix_clone(&scratch, cosines, &root));
    matrix_add_to_diagonal(cosines, ridge);
    TRY(matrix_inverse_root(cosines, DBL_EPSILON, root));
    return matrix_product(owner, root, PLAIN, root, ADJOINT, inverse);
}

/* The columns of `overcomplete` have unit norm. */
static tenfold_status prune(const model *overcomplete, const model *m) {
    SCOPED_POOL(scratch);
    int64_t rank = overcomplete->size.terms;
    matrix inverse;
    matrix weights;
    bool *is_dropped = NULL;
    int64_t *kept = NULL;
    TRY(invert_cosines(&scratch, overcomplete, &inverse));
    TRY(matrix_clone(&scratch, matrix_over(TENFOLD_FLOAT64, 1, rank, overcomplete->weights), &weights));
    TRY(POOL_NEW(&scratch, rank, &is_dropped));
    TRY(POOL_NEW(&scratch, rank, &kept));
    for (int64_t left = rank; left > m->size.terms; left--) drop_cheapest(inverse, weights.data, is_dropped);
    for (int64_t j = 0, count = 0; j < rank; j++)
        if (!is_dropped[j]) kept[count++] = j;
    TRY(team_share(m->layout.team, rank * (int64_t)sizeof *kept, kept));
    TRY(team_share_matrix(m->layout.team, weights));
    for (int n = 0; n < m->layout.order; n++)
        matrix_select_columns(m->factors[n].local, overcomplete->factors[n].local, kept);
    matrix_select_columns(matrix_over(TENFOLD_FLOAT64, 1, m->size.terms, m->weights), weights, kept);
    return TENFOLD_OK;
}

static tenfold_status fit_roughly(const run *r, const section *on, int64_t sweeps, const model *m, double *error) {
    run preparing = run_preparing(r, least_squares(r->problem.data), ROUGH_FIT);
    const fit *f = NULL;
    preparing.rules.max_iterations = sweeps;
    preparing.section.owner = on->owner;
    TRY(iterate(&preparing, on, &cp_extrapolated_als, start_at(m), &f));
    *error = f->error;
    return TENFOLD_OK;
}

/* Overwrites so many components from `first` on. Each becomes 1 at a single entry that `m` fits badly, and its first
 * update makes it the residual's fibre through that entry. */
static tenfold_status seed_components(const run *r, const model *m, random_key key, int64_t first, int64_t count,
                                      const model *trial) {
    SCOPED_POOL(scratch);
    drawn_entry *drawn = NULL;
    TRY(POOL_NEW(&scratch, count, &drawn));
    TRY(data_draw_misfits(r->problem.data, m, key, count, drawn));
    for (int n = 0; n < m->layout.order; n++) {
        matrix a = matrix_columns(trial->factors[n].local, first, count);
        matrix_zero(a);
        for (int64_t j = 0; j < count; j++) {
            int64_t row = drawn[j].index[n] - split_start(&m->layout.modes[n]);
            if (drawn[j].priority > 0 && row >= 0 && row < a.rows) matrix_set(a, row, j, 1);
        }
    }
    return TENFOLD_OK;
}

/* A fit can spend three components on what two would describe. Dropping any one of them then costs much, so pruning
 * keeps all three. Two of them are nearly parallel in some mode, so this finds the weaker of the most parallel pair. */
static tenfold_status find_twin(const model *m, int64_t *twin) {
    SCOPED_POOL(scratch);
    double largest = 0;
    matrix cosines;
    TRY(matrix_create(&scratch, dtype_wide(m->type), m->size.terms, m->size.terms, &cosines));
    *twin = 0;
    for (int n = 0; n < m->layout.order; n++) {
        TRY(factor_cross(&m->factors[n], &m->factors[n], cosines));
        for (int64_t j = 0; j < cosines.rows; j++)
            for (int64_t k = 0; k < j; k++) {
                if (cabs(matrix_get(cosines, k, j)) <= largest) continue;
                largest = cabs(matrix_get(cosines, k, j));
                *twin = m->weights[j] < m->weights[k] ? j : k;
            }
    }
    return team_share(m->layout.team, sizeof *twin, twin);
}

/* A component that several have split among them would be lost whole, as each piece matters little. So a third of the
 * spare ones go at a time, and a few sweeps let the others take over their part. */
static tenfold_status shed_components(const run *r, const section *on, int64_t rank, model *m, double *error) {
    enum { SWEEPS_BETWEEN = 2 };
    SCOPED_POOL(latest);
    while (m->size.terms > rank) {
        SCOPED_POOL(next);
        model_size size = CP_SIZE(m->size.terms - ceil_div(m->size.terms - rank, 3));
        bool is_last = size.terms == rank;
        section own = section_within(on, numbered_text("rank", size.terms).text, is_last ? NULL : &next);
        model smaller;
        TRY(model_create(own.owner, &size, m->type, &m->layout, &smaller));
        TRY(prune(m, &smaller));
        *m = smaller;
        pool_release(&latest);
        TRY(fit_roughly(r, &own, is_last ? ROUGH_FIT.max_iterations : SWEEPS_BETWEEN, m, error));
        pool_adopt(&latest, &next);
    }
    return TENFOLD_OK;
}

/* Round 0 is a fit from a random start. After it, adding components takes turns with replacing one. */
static tenfold_status make_trial(const run *r, const section *on, int64_t start, int64_t round, const model *best,
                                 model *trial, double *error) {
    int64_t rank = best->size.terms;
    bool adds = round % 2 == 1;
    model_size size = CP_SIZE(adds ? cp_overcomplete_rank(rank) : rank);
    random_key key = random_branch(run_key(r, "misfits", start), round);
    int64_t first = rank;
    TRY(model_create(on->owner, &size, best->type, &best->layout, trial));
    for (int n = 0; n < best->layout.order; n++)
        matrix_copy(matrix_columns(trial->factors[n].local, 0, rank), best->factors[n].local);
    if (round > 0 && !adds) TRY(find_twin(best, &first));
    TRY(round > 0 ? seed_components(r, best, key, first, adds ? size.terms - rank : 1, trial)
                  : cp_start_random(r, start, trial));
    TRY(fit_roughly(r, on, adds ? ROUGH_FIT.max_iterations / 2 : ROUGH_FIT.max_iterations, trial, error));
    return shed_components(r, on, rank, trial, error);
}

/* Rounds go on until two in a row gain less than a hundredth of what the model explains, or of what it leaves. */
static tenfold_status exchange_components(run *r, const section *on, int64_t start, const model *m) {
    const double least_gain = 0.01;
    enum { ROUNDS, ERROR, FAILURES, STATE_LENGTH, MOST_ROUNDS = 16 };
    double *state = NULL;
    TRY(POOL_NEW(on->owner, STATE_LENGTH, &state));
    state[ERROR] = 1;
    TRY(keep_numbers(on, "exchange", STATE_LENGTH, state));
    TRY(keep_model(on, "best", m));
    for (; state[FAILURES] < 2 && state[ERROR] > ROUGH_FIT.target_error && state[ROUNDS] < MOST_ROUNDS;
         state[ROUNDS]++) {
        SCOPED_POOL(scratch);
        int64_t round = (int64_t)state[ROUNDS];
        section own = section_within(on, numbered_text("round", round).text, &scratch);
        double before = state[ERROR] * state[ERROR];
        double error = 1;
        model trial;
        TRY(make_trial(r, &own, start, round, m, &trial, &error));
        section_forget(&own);
        state[FAILURES] = before - error * error > least_gain * fmin(before, 1 - before) ? 0 : state[FAILURES] + 1;
        if (round > 0 && error >= state[ERROR]) continue;
        model_copy(m, &trial);
        state[ERROR] = error;
    }
    return TENFOLD_OK;
}

tenfold_status cp_start_pruned(run *r, const section *on, int64_t start, const model *m) {
    SCOPED_POOL(scratch);
    section own = section_within(on, "overcomplete", &scratch);
    model overcomplete;
    if (r->problem.data->missing) {
        const model *regularised = NULL;
        TRY(regularised_model(r, &own, start, &regularised, &(double){0}));
        TRY(model_clone(&scratch, regularised, &overcomplete));
        TRY(model_unit_columns(&overcomplete));
        TRY(prune(&overcomplete, m));
    } else {
        TRY(exchange_components(r, &own, start, m));
    }
    section_forget(&own);
    return TENFOLD_OK;
}
