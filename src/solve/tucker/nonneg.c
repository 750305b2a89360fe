/* A factor's update is that of a block term. The core's problem is min ½⟨G, G ×ₙ Cₙ⟩ − ⟨G, W⟩ over all modes, where
 * Cₙ = AₙᵀAₙ and W = X ×ₙ Aₙᵀ, so it needs no pass over the tensor. */
#include "solve/tucker/nonneg.h"

#include <math.h>

#include "dist/alike.h"
#include "linalg/factorise.h"
#include "solve/btd/methods.h"
#include "solve/btd/system.h"
#include "tensor/product.h"

enum { MOST_CORE_STEPS = 100, WORK_ROWS = 4 };

static void clip_negatives(matrix a) {
    for (int64_t i = 0; i < a.rows; i++) {
        double *row = matrix_at(a, i, 0);
        for (int64_t j = 0; j < a.columns; j++) row[j] = row[j] > 0 ? row[j] : 0;
    }
}

/* result = core ×ₙ squares[n] over all modes, for symmetric matrices and cores that are rows in C order. Each product
 * sends its mode to the back. */
static void multiply_core(int order, const matrix *squares, matrix core, matrix spare, matrix result) {
    for (int n = 0; n < order; n++) {
        matrix to = (order - n) % 2 ? result : spare;
        coupling_rotate(core.data, core.columns / squares[n].rows, squares[n], PLAIN, to.data);
        core = to;
    }
}

/* A bound on the largest eigenvalue. */
static double largest_row_sum(matrix a) {
    double largest = 0;
    for (int64_t i = 0; i < a.rows; i++) {
        double sum = 0;
        for (int64_t j = 0; j < a.columns; j++) sum += cabs(matrix_get(a, i, j));
        largest = fmax(largest, sum);
    }
    return largest;
}

/* The projected gradient with momentum, which is dropped where it points uphill (O'Donoghue and Candès, 2015). */
tenfold_status tucker_descend_on_core(const coupling *c, matrix projection, matrix core) {
    SCOPED_POOL(scratch);
    matrix work;
    TRY(matrix_create(&scratch, core.type, WORK_ROWS, core.columns, &work));
    matrix ahead = matrix_rows(work, 0, 1);
    matrix next = matrix_rows(work, 1, 1);
    matrix move = matrix_rows(work, 2, 1);
    double curvature = 1;
    double streak = 0;
    for (int n = 0; n < c->order; n++) curvature *= largest_row_sum(c->grams[n]);
    matrix_copy(ahead, core);
    for (int step = 0; step < MOST_CORE_STEPS && curvature > 0; step++) {
        multiply_core(c->order, c->grams, ahead, matrix_rows(work, 3, 1), next);
        matrix_axpby(1 / curvature, projection, -1 / curvature, next);
        matrix_axpby(1, ahead, 1, next);
        clip_negatives(next);
        matrix_copy(move, next);
        matrix_axpby(-1, core, 1, move);
        matrix_axpby(-1, next, 1, ahead);
        streak = creal(matrix_inner(ahead, move)) > 0 ? 0 : streak + 1;
        matrix_copy(core, next);
        matrix_copy(ahead, next);
        matrix_axpby(streak / (streak + 3), move, 1, ahead);
    }
    return TENFOLD_OK;
}

/* G = W ×ₙ Cₙ† */
static tenfold_status solve_free_core(const coupling *c, matrix projection, matrix work, matrix core) {
    SCOPED_POOL(scratch);
    matrix inverses[MAX_ORDER];
    for (int n = 0; n < c->order; n++) TRY(matrix_pseudo_inverse(&scratch, c->grams[n], &inverses[n]));
    multiply_core(c->order, inverses, projection, matrix_rows(work, 0, 1), core);
    return TENFOLD_OK;
}

static tenfold_status update_core(const btd_system *s, bool nonneg, overlap *sums) {
    SCOPED_POOL(scratch);
    const coupling *c = &s->terms;
    matrix core = block_as_row(c->model->cores);
    packed_cores projection;
    matrix work;
    TRY(packed_create(&scratch, c, c->order - 1, &projection));
    TRY(btd_system_project(s, projection));
    matrix_scale(projection.row, 1 / (1 + c->ridge));
    TRY(matrix_create(&scratch, core.type, 2, core.columns, &work));
    TRY(nonneg ? tucker_descend_on_core(c, projection.row, core) : solve_free_core(c, projection.row, work, core));
    TRY(team_unify_matrix(s->data->layout.team, core));
    multiply_core(c->order, c->grams, core, matrix_rows(work, 1, 1), matrix_rows(work, 0, 1));
    double squares = creal(matrix_inner(core, matrix_rows(work, 0, 1)));
    *sums = (overlap){creal(matrix_inner(core, projection.row)), squares, fmax(squares, matrix_squares(core))};
    return team_unify(s->data->layout.team, sizeof *sums, sums);
}

static tenfold_status sweep(fit *f) {
    btd_system *s = f->state;
    overlap sums;
    TRY(work_announce(f->run->team, MOST_CORE_STEPS * coupling_work(&s->terms)));
    for (int n = 0; n < f->model.layout.order; n++)
        TRY(btd_update_by_columns(s, n, f->run->problem.constraints.modes[n].nonneg, NULL));
    TRY(update_core(s, f->run->problem.constraints.has_nonneg_core, &sums));
    return fit_estimate(f, sums);
}

static tenfold_status clip_model(const constraints *limits, const model *m) {
    for (int n = 0; n < m->layout.order; n++)
        if (limits->modes[n].nonneg) clip_negatives(m->factors[n].local);
    if (limits->has_nonneg_core) clip_negatives(block_as_row(m->cores));
    return model_unit_columns(m);
}

static tenfold_status extrapolate(fit *f, double momentum) {
    const model *m = &f->model;
    for (int n = 0; n < m->layout.order; n++)
        matrix_axpby(-momentum, f->earlier.factors[n].local, 1 + momentum, m->factors[n].local);
    matrix_axpby(-momentum, block_as_row(f->earlier.cores), 1 + momentum, block_as_row(m->cores));
    return clip_model(&f->run->problem.constraints, m);
}

/* The rows that span the largest cone, by successive projection (Araújo and others, 2001). Overwrites `rest`. */
static void pick_extreme_rows(matrix whole, matrix rest, matrix picked) {
    const double rounding = 1e-9;
    for (int64_t k = 0; k < picked.rows; k++) {
        int64_t longest = 0;
        double most = 0;
        for (int64_t i = 0; i < rest.rows; i++) {
            double squares = matrix_squares(matrix_rows(rest, i, 1));
            longest = squares > (1 + rounding) * most ? i : longest; /* a tie must not hang on rounding */
            most = longest == i ? squares : most;
        }
        matrix direction = matrix_rows(picked, k, 1);
        matrix_copy(direction, matrix_rows(rest, longest, 1));
        for (int64_t i = 0; most > 0 && i < rest.rows; i++) {
            matrix row = matrix_rows(rest, i, 1);
            matrix_axpby(-creal(matrix_inner(direction, row)) / most, direction, 1, row);
        }
        matrix_copy(direction, matrix_rows(whole, longest, 1));
    }
}

/* With B for those rows, A B⁻¹ expresses the others by them and is all but non-negative. The core takes B, and so holds
 * the model's own values at those indices. */
static tenfold_status turn_to_extreme_rows(const model *m, int mode) {
    SCOPED_POOL(scratch);
    const factor *a = &m->factors[mode];
    team *crew = m->layout.team;
    matrix whole;
    matrix rest;
    matrix picked;
    matrix inverse;
    block turned;
    TRY(factor_gather(&scratch, a, &whole));
    TRY(matrix_clone(&scratch, whole, &rest));
    clip_negatives(rest);
    matrix_axpby(-1, whole, 1, rest);
    if (matrix_squares(rest) == 0) return TENFOLD_OK;
    matrix_copy(rest, whole);
    TRY(matrix_create(&scratch, whole.type, whole.columns, whole.columns, &picked));
    pick_extreme_rows(whole, rest, picked);
    TRY(team_share_matrix(crew, picked));
    TRY(matrix_pseudo_inverse(&scratch, picked, &inverse));
    matrix_multiply(1, matrix_rows(whole, split_start(&a->rows), a->local.rows), PLAIN, inverse, PLAIN, 0, a->local);
    TRY(factor_synchronise(a));
    TRY(block_multiply(&scratch, &crew->cpu, m->cores, mode, picked, PLAIN, 0, &turned));
    block_copy(m->cores, &turned);
    return team_share_matrix(crew, block_as_row(m->cores));
}

static tenfold_status prepare(const run *r, const model *m) {
    const constraints *limits = &r->problem.constraints;
    TRY(model_unit_columns(m));
    for (int n = 0; n < m->layout.order; n++)
        if (limits->modes[n].nonneg) TRY(turn_to_extreme_rows(m, n));
    return clip_model(limits, m);
}

const method tucker_nonneg_als = {"als", TAKES_CONSTRAINTS | TAKES_GAPS, btd_als_cost, prepare, .begin = btd_begin_als,
                                  sweep, .refresh = btd_refresh_als,     extrapolate};
