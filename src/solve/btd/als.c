/* Alternating least squares, for general and for rank-(Lr,Lr,1) terms (De Lathauwer and Nion, 2008). For each mode n in
 * turn, with a block of Mₙ for each term r and one of Vₙ for each pair,
 *
 *     Zᵣ = (Gᵣ ×ₘ Aₘᵣ over m ≠ n)₍ₙ₎,    Mₙᵣ = X₍ₙ₎ Zᵣᴴ,    Vₙ[r, s] = Zᵣ Zₛᴴ,    Aₙ ← Mₙ Vₙ†.
 *
 * Then all the cores are solved for together: see cores.h. */
#include <math.h>

#include "dist/alike.h"
#include "linalg/factorise.h"
#include "solve/btd/cores.h"
#include "solve/btd/methods.h"
#include "solve/btd/positive.h"
#include "solve/constraints/factor_problem.h"

method_cost btd_als_cost(const job_share *share, const plan *job, const model_size *size) {
    (void)job;
    return btd_system_cost(share, size, true, 2);
}

tenfold_status btd_begin_als(fit *f, const section *on) {
    return btd_system_of_fit(on->owner, f, (btd_system **)&f->state);
}

tenfold_status btd_refresh_als(fit *f) {
    for (int n = 0; n < f->model.layout.order; n++) TRY(btd_system_refresh(f->state, n));
    return TENFOLD_OK;
}

/* The new factor can take over any mixing of a core's slices, so they are made orthonormal. Vₙ is then near singular
 * only where terms overlap, however ill-conditioned or small a core is. */
static tenfold_status orthonormalise_cores(const btd_system *s, int mode) {
    const coupling *c = &s->terms;
    pack_cores(c, s->cores[mode]);
    for (int64_t r = 0; r < c->terms; r++) {
        SCOPED_POOL(scratch);
        matrix core = packed_term(c, s->cores[mode], r);
        matrix q;
        matrix triangle;
        TRY(matrix_qr(&scratch, core, &q, &triangle));
        matrix_zero(core);
        matrix_copy(matrix_columns(core, 0, q.columns), q);
    }
    return team_unify_matrix(s->data->layout.team, s->cores[mode].row);
}

/* Takes a QR of each term's factor, and moves the triangle into its core. The Gram matrix comes with it. */
static tenfold_status orthonormalise_factors(const btd_system *s, int mode) {
    SCOPED_POOL(scratch);
    const coupling *c = &s->terms;
    matrix triangles;
    TRY(matrix_create(&scratch, c->grams[mode].type, c->grams[mode].rows, c->grams[mode].columns, &triangles));
    TRY(factor_orthonormalise_terms(&c->model->factors[mode], c->terms, c->first_column[mode], &triangles,
                                    &c->grams[mode]));
    for (int64_t r = 0; r < c->terms; r++) {
        matrix core = packed_term(c, s->cores[mode], r);
        matrix triangle = term_columns(c, matrix_rows(triangles, 0, core.columns), mode, r);
        matrix product;
        TRY(matrix_product(&scratch, core, PLAIN, triangle, TRANSPOSED, &product));
        matrix_copy(core, product);
    }
    return TENFOLD_OK;
}

/* Aₙ = Mₙ Vₙ†. `sums`, unless NULL, receives those of the new model. */
static tenfold_status update_freely(btd_system *s, int mode, overlap *sums) {
    const model *m = s->terms.model;
    TRY(orthonormalise_cores(s, mode));
    TRY(btd_system_build(s, mode));
    TRY(factor_solve(&m->factors[mode], &s->right[mode], s->others[mode], dtype_epsilon(m->type)));
    if (sums) TRY(btd_system_overlap(s, mode, sums));
    TRY(orthonormalise_factors(s, mode));
    unpack_cores(&s->terms, s->cores[mode]);
    data_invalidate(s->data, mode);
    return TENFOLD_OK;
}

static tenfold_status sweep(fit *f) {
    enum { USUAL_CORE_ITERATIONS = 30 };
    btd_system *s = f->state;
    int order = f->model.layout.order;
    bool has_cores = !kind_of(&f->model.size)->has_vector_mode;
    overlap sums = {0};
    TRY(work_announce(f->run->team, (order + (has_cores ? USUAL_CORE_ITERATIONS : 0)) * coupling_work(&s->terms)));
    for (int n = 0; n < order; n++) TRY(update_freely(s, n, !has_cores && n == order - 1 ? &sums : NULL));
    if (has_cores) TRY(solve_cores(s, &sums));
    return fit_estimate(f, sums);
}

const method btd_als = {
    "als", TAKES_GAPS, btd_als_cost, prepare_normal_form, .begin = btd_begin_als, sweep, .refresh = btd_refresh_als};

/* Moves the length of each column of Uᵣ, which is that of a slice of the core, into the factor. A slice of zeros
 * becomes that of an identity, so that its column can come back to life. */
static tenfold_status scale_into_factor(const btd_system *s, int mode) {
    SCOPED_POOL(scratch);
    const coupling *c = &s->terms;
    double *lengths = NULL;
    TRY(POOL_NEW(&scratch, c->first_column[mode][c->terms], &lengths));
    pack_cores(c, s->cores[mode]);
    for (int64_t r = 0; r < c->terms; r++) {
        matrix core = packed_term(c, s->cores[mode], r);
        for (int64_t l = 0; l < core.columns; l++) {
            matrix slice = matrix_columns(core, l, 1);
            double length = lengths[c->first_column[mode][r] + l] = sqrt(matrix_squares(slice));
            if (length > 0) matrix_scale(slice, 1 / length);
            if (length == 0) matrix_set(slice, l % slice.rows, 0, 1);
        }
    }
    matrix_scale_columns(c->model->factors[mode].local, lengths);
    return TENFOLD_OK;
}

/* The reverse. A column that has become zero gets back its `earlier` direction, with a weight of zero. */
static tenfold_status scale_into_cores(const btd_system *s, int mode, matrix earlier) {
    SCOPED_POOL(scratch);
    const coupling *c = &s->terms;
    const factor *a = &c->model->factors[mode];
    double *lengths = NULL;
    TRY(POOL_NEW(&scratch, a->local.columns, &lengths));
    TRY(factor_normalise(a, lengths));
    for (int64_t j = 0; j < a->local.columns; j++)
        if (lengths[j] == 0) matrix_copy(matrix_columns(a->local, j, 1), matrix_columns(earlier, j, 1));
    for (int64_t r = 0; r < c->terms; r++)
        matrix_scale_columns(packed_term(c, s->cores[mode], r), lengths + c->first_column[mode][r]);
    return TENFOLD_OK;
}

tenfold_status btd_update_by_columns(btd_system *s, int mode, bool nonneg, overlap *sums) {
    SCOPED_POOL(scratch);
    const model *m = s->terms.model;
    matrix earlier;
    TRY(matrix_clone(&scratch, m->factors[mode].local, &earlier));
    TRY(scale_into_factor(s, mode));
    TRY(btd_system_build(s, mode));
    factor_problem problem = {&s->right[mode], s->others[mode], .nonneg = nonneg, .precision = dtype_epsilon(m->type)};
    TRY(factor_solve_constrained(&m->factors[mode], &problem));
    if (sums) TRY(btd_system_overlap(s, mode, sums));
    TRY(scale_into_cores(s, mode, earlier));
    unpack_cores(&s->terms, s->cores[mode]);
    return btd_system_refresh(s, mode);
}

static tenfold_status sweep_nonnegative(fit *f) {
    const mode_constraint *modes = f->run->problem.constraints.modes;
    bool has_free_maps = !modes[0].nonneg && !modes[1].nonneg;
    overlap sums = {0};
    int last = modes[2].fixed ? 1 : 2;
    for (int n = 0; n <= last; n++)
        TRY(n < 2 && has_free_maps ? update_freely(f->state, n, n == last ? &sums : NULL)
                                   : btd_update_by_columns(f->state, n, modes[n].nonneg, n == last ? &sums : NULL));
    return fit_estimate(f, sums);
}

static tenfold_status prepare_nonnegative(const run *r, const model *m) {
    return ll1_make_nonnegative(m, &r->problem.constraints);
}

const method ll1_nonnegative_als = {"als",
                                    TAKES_CONSTRAINTS | TAKES_GAPS,
                                    btd_als_cost,
                                    prepare_nonnegative,
                                    .begin = btd_begin_als,
                                    sweep_nonnegative,
                                    .refresh = btd_refresh_als};
