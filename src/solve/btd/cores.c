#include "solve/btd/cores.h"

#include <math.h>

#include "dist/alike.h"
#include "linalg/factorise.h"
#include "solve/optimise/conjugate_gradients.h"

/* An iteration of conjugate gradients takes one small product for each mode and pair of terms, so a factorisation pays
 * only where the cores are tiny: a sweep of 14 terms of 2x2x1 takes a quarter of the time. */
static bool is_small(const coupling *c) {
    enum { FEW_ENTRIES = 64, TINY_CORE = 16, MOST_ENTRIES = 1024 };
    int64_t entries = c->first_entry[c->terms];
    return entries <= FEW_ENTRIES || (entries <= TINY_CORE * c->terms && entries <= MOST_ENTRIES);
}

static matrix core_row(const coupling *c, matrix row, int64_t term) {
    return matrix_columns(row, c->first_entry[term], coupling_entries(c, term));
}

/* image = H cores, where the diagonal blocks of H are 1 + ridge times an identity. */
static tenfold_status apply(const coupling *c, matrix cores, matrix image) {
    matrix_axpby(team_is_root(c->sharers) * (1 + c->ridge), cores, 0, image);
    for (int64_t r = 0, pair = 0; r < c->terms; r++)
        for (int64_t s = 0; s < c->terms; s++) {
            if (r == s || !coupling_has_pair(c, pair++)) continue;
            matrix_axpby(1, coupling_carry(c, r, s, NO_MODE, core_row(c, cores, s).data), 1, core_row(c, image, r));
        }
    return group_sum(&c->sharers->all, image);
}

static tenfold_status form_block(const coupling *c, int64_t r, int64_t s, matrix result) {
    SCOPED_POOL(scratch);
    matrix product = term_block(c, c->grams[0], 0, r, s);
    for (int n = 1; n < c->order; n++) {
        matrix cross = term_block(c, c->grams[n], n, r, s);
        matrix larger = result;
        if (n + 1 < c->order)
            TRY(matrix_create(&scratch, cross.type, product.rows * cross.rows, product.columns * cross.columns,
                              &larger));
        matrix_kronecker(product, cross, larger);
        product = larger;
    }
    matrix_scale(result, coupling_weight(c, r, s));
    return TENFOLD_OK;
}

/* Both solvers add the solution for `residual` to the cores. */
static tenfold_status solve_directly(const coupling *c, matrix residual, matrix cores) {
    SCOPED_POOL(scratch);
    matrix whole;
    matrix root;
    matrix half;
    TRY(matrix_create(&scratch, cores.type, cores.columns, cores.columns, &whole));
    TRY(matrix_create(&scratch, cores.type, cores.columns, cores.columns, &root));
    for (int64_t r = 0; r < c->terms; r++) {
        matrix rows = matrix_rows(whole, c->first_entry[r], core_row(c, cores, r).columns);
        for (int64_t s = r; s < c->terms; s++) TRY(form_block(c, r, s, core_row(c, rows, s)));
    }
    TRY(matrix_inverse_root(whole, dtype_epsilon(c->model->type), root));
    TRY(matrix_product(&scratch, root, ADJOINT, residual, TRANSPOSED, &half));
    matrix_multiply(1, half, TRANSPOSED, root, TRANSPOSED, 1, cores);
    return TENFOLD_OK;
}

static tenfold_status multiply(void *context, const unknowns *v, const unknowns *result) {
    return apply(context, v->parts[0].local, result->parts[0].local);
}

/* Every iteration lowers the error. The shift keeps rounding errors from growing where H is singular. */
static tenfold_status solve_iteratively(const coupling *c, matrix residual, matrix cores) {
    enum { SHIFT_ROUNDINGS = 64, MOST_ITERATIONS = 100 };
    const double least_tolerance = 1e-10;
    SCOPED_POOL(scratch);
    double epsilon = dtype_epsilon(c->model->type);
    double rounding = epsilon * sqrt(matrix_squares(cores) / matrix_squares(residual));
    factor part = {{.length = 1, .along = group_alone(c->sharers), .across = c->sharers->all}, residual};
    unknowns right = {c->sharers, 1, &part};
    unknowns step;
    linear_system system = {(void *)c, multiply, .shift = SHIFT_ROUNDINGS * epsilon,
                            .tolerance = fmax(least_tolerance, rounding), .most_iterations = MOST_ITERATIONS};
    TRY(unknowns_create(&scratch, &right, &step));
    TRY(linear_system_allocate(&scratch, &right, &system));
    TRY(conjugate_gradients(&system, &right, &step));
    matrix_axpby(1, step.parts[0].local, 1, cores);
    return TENFOLD_OK;
}

static tenfold_status improve(const coupling *c, matrix right, matrix cores, overlap *sums) {
    SCOPED_POOL(scratch);
    matrix image;
    TRY(matrix_clone(&scratch, cores, &image));
    TRY(apply(c, cores, image));
    matrix_axpby(1, right, -1, image);
    TRY(is_small(c) ? solve_directly(c, image, cores) : solve_iteratively(c, image, cores));
    TRY(apply(c, cores, image));
    *sums = (overlap){creal(matrix_inner(cores, right)), creal(matrix_inner(cores, image)), matrix_squares(cores)};
    return TENFOLD_OK;
}

tenfold_status solve_cores(btd_system *s, overlap *sums) {
    SCOPED_POOL(scratch);
    const coupling *c = &s->terms;
    packed_cores cores = s->cores[c->order - 1];
    packed_cores right;
    TRY(packed_create(&scratch, c, cores.mode, &right));
    TRY(btd_system_project(s, right));
    pack_cores(c, cores);
    TRY(improve(c, right.row, cores.row, sums));
    TRY(team_unify_matrix(s->data->layout.team, cores.row));
    unpack_cores(c, cores);
    return team_unify(s->data->layout.team, sizeof *sums, sums);
}
