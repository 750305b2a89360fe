/* The objective is quadratic in the cores, and its Hessian H is too large to form. A pass gives its gradient, and the
 * difference of two gives a product with H. If the weights were a product of one for each slice, H would be the
 * Kronecker product K of the factors' Gram matrices under those. So K preconditions conjugate gradients. */
#include "solve/loss/cores.h"

#include <math.h>

#include "dist/alike.h"
#include "dist/collectives.h"
#include "linalg/factorise.h"
#include "model/unfolded_cores.h"
#include "solve/optimise/conjugate_gradients.h"
#include "solve/tucker/nonneg.h"

typedef struct core_problem {
    const fit *fit;
    const shrinkage *by;
    int mode;           /* along which the passes unfold the tensor */
    coupling weighted;  /* whose Gram matrices make K */
    coupling inverses;  /* whose diagonal blocks make its inverse for each term */
    packed_cores cores; /* at the start */
    matrix gradient;    /* there */
} core_problem;

static tenfold_status find_gradient(const core_problem *p, matrix result) {
    SCOPED_POOL(scratch);
    const model *m = &p->fit->model;
    row_request asked = {.model = m, .mode = p->mode, .derives = true, .is_of_cores = true};
    row_sums sums;
    matrix unfolded;
    TRY(misfit_sum_rows(&scratch, p->fit->run->problem.misfit, asked, &sums));
    TRY(shrinkage_add_quadratic(p->fit, p->by, &asked, &sums));
    TRY(matrix_product(&scratch, m->factors[p->mode].local, TRANSPOSED, sums.slopes.local, PLAIN, &unfolded));
    for (int64_t term = 0; term < m->size.terms; term++) {
        block from = unfolded_core(m, p->mode, term, unfolded);
        block to = packed_block(&p->weighted, (packed_cores){p->cores.mode, result}, term);
        block_copy(&to, &from);
    }
    return team_sum(m->layout.team, 1, &(summand){result, false});
}

/* The trial lies about as far away as the cores are large, so that the difference keeps its digits. */
static tenfold_status multiply_by_hessian(const core_problem *p, matrix v, matrix result) {
    double length = sqrt(matrix_squares(v) / fmax(matrix_squares(p->cores.row), matrix_squares(v)));
    matrix_copy(result, p->cores.row);
    matrix_axpby(length > 0 ? 1 / length : 0, v, 1, result);
    unpack_cores(&p->weighted, (packed_cores){p->cores.mode, result});
    TRY(find_gradient(p, result));
    matrix_axpby(-length, p->gradient, length, result);
    return TENFOLD_OK;
}

static void multiply_each_term(const coupling *c, matrix v, matrix result) {
    for (int64_t r = 0; r < c->terms; r++) {
        matrix carried = coupling_carry(c, r, r, NO_MODE, matrix_at(v, 0, c->first_entry[r]));
        matrix_copy(matrix_columns(result, c->first_entry[r], carried.columns), carried);
    }
}

static tenfold_status multiply(void *p, const unknowns *v, const unknowns *result) {
    return multiply_by_hessian(p, v->parts->local, result->parts->local);
}

static tenfold_status precondition(void *context, const unknowns *v, const unknowns *result) {
    const core_problem *p = context;
    multiply_each_term(&p->inverses, v->parts->local, result->parts->local);
    return team_unify_matrix(v->team, result->parts->local);
}

/* Gives what is to be taken off the cores. */
static tenfold_status solve_freely(const core_problem *p, matrix step) {
    const double tolerance = 0.1; /* since the factors will move again */
    enum { MOST_ITERATIONS = 4 };
    SCOPED_POOL(scratch);
    team *crew = p->fit->run->team;
    split whole = {1, NULL, group_alone(crew), crew->all};
    unknowns gradient = {crew, 1, &(factor){whole, p->gradient}};
    linear_system system = {(void *)p, multiply, precondition, .tolerance = tolerance,
                            .most_iterations = MOST_ITERATIONS};
    TRY(linear_system_allocate(&scratch, &gradient, &system));
    return conjugate_gradients(&system, &gradient, &(unknowns){crew, 1, &(factor){whole, step}});
}

/* The same toward the non-negative minimum under K, scaled to H along the present core, as far as the objective falls.
 */
static tenfold_status solve_nonneg(const core_problem *p, matrix step) {
    SCOPED_POOL(scratch);
    matrix core = p->cores.row;
    matrix right;
    matrix image;
    TRY(matrix_clone(&scratch, core, &right));
    TRY(matrix_clone(&scratch, core, &image));
    multiply_each_term(&p->weighted, core, right);
    TRY(multiply_by_hessian(p, core, image));
    double curvature = creal(matrix_inner(core, image));
    matrix_axpby(curvature > 0 ? -creal(matrix_inner(core, right)) / curvature : 0, p->gradient, 1, right);
    matrix_copy(step, core);
    TRY(tucker_descend_on_core(&p->weighted, right, step));
    matrix_axpby(1, core, -1, step);
    TRY(team_unify_matrix(p->fit->run->team, step));
    TRY(multiply_by_hessian(p, step, image));
    curvature = creal(matrix_inner(step, image));
    matrix_scale(step, curvature > 0 ? fmax(0, fmin(1, creal(matrix_inner(step, p->gradient)) / curvature)) : 0);
    return TENFOLD_OK;
}

static tenfold_status weigh_grams(const core_problem *p, const factor *slice_weights, int mode) {
    SCOPED_POOL(scratch);
    const factor *a = &p->fit->model.factors[mode];
    factor weighted;
    TRY(factor_clone(&scratch, a, &weighted));
    for (int64_t i = 0; i < a->local.rows; i++)
        matrix_scale(matrix_rows(weighted.local, i, 1), creal(matrix_get(slice_weights[mode].local, i, 0)));
    TRY(factor_cross(a, &weighted, p->weighted.grams[mode]));
    double trace = matrix_trace(p->weighted.grams[mode]);
    matrix_scale(p->weighted.grams[mode], trace > 0 ? 1 / trace : 0);
    for (int64_t r = 0; r < p->weighted.terms; r++) {
        matrix inverse;
        TRY(matrix_pseudo_inverse(&scratch, term_block(&p->weighted, p->weighted.grams[mode], mode, r, r), &inverse));
        matrix_copy(term_block(&p->inverses, p->inverses.grams[mode], mode, r, r), inverse);
    }
    return TENFOLD_OK;
}

tenfold_status improve_cores(const fit *f, const shrinkage *by, const factor *slice_weights) {
    SCOPED_POOL(scratch);
    const model *m = &f->model;
    core_problem p = {f, .by = by};
    matrix step;
    TRY(coupling_create(&scratch, m, &p.weighted));
    TRY(coupling_create(&scratch, m, &p.inverses));
    for (int n = 0; n < m->layout.order; n++) {
        TRY(weigh_grams(&p, slice_weights, n));
        if (m->factors[n].local.columns > m->factors[p.mode].local.columns) p.mode = n;
    }
    TRY(packed_create(&scratch, &p.weighted, m->layout.order - 1, &p.cores));
    pack_cores(&p.weighted, p.cores);
    TRY(matrix_clone(&scratch, p.cores.row, &p.gradient));
    TRY(matrix_clone(&scratch, p.cores.row, &step));
    TRY(find_gradient(&p, p.gradient));
    TRY(f->run->problem.constraints.has_nonneg_core ? solve_nonneg(&p, step) : solve_freely(&p, step));
    matrix_axpby(-1, step, 1, p.cores.row);
    TRY(team_unify_matrix(m->layout.team, p.cores.row));
    unpack_cores(&p.weighted, p.cores);
    return TENFOLD_OK;
}
