/* With Gₙ = AₙᴴAₙ and Cₙ = AₙᴴBₙ for a direction B, and all in units of ‖X‖²,
 *
 *     ((JᴴJ + μ I) B)ₙ = Bₙ (Vₙ + μ I) + Aₙ Dₙ,    Dₙ = Σₘ Cₘᵀ ∗ Vₙₘ,    Vₙₘ = conj(∗ₖ Gₖ) over k ≠ n, m.
 *
 * Conjugate gradients for a right side H are preconditioned by Wₙ = (Vₙ + μ I)⁻¹, which alone would make a step of ALS
 * in every mode at once. So each residual has the form α Hₙ + Aₙ Rₙ, and each direction is such a residual times Wₙ.
 * They are kept as α and the Rₙ. An iteration then takes two products of R × R matrices for each mode, however long the
 * modes are, and no message. */
#include "solve/cp/curvature.h"

#include <float.h>

#include "dist/alike.h"
#include "linalg/factorise.h"
#include "solve/optimise/conjugate_gradients.h"
#include "solve/optimise/objective.h"

struct cp_curvature {
    cp_system *system;
    int order;
    double unit;
    matrix *pairs;              /* Vₙₘ for n < m, at pair_of(n, m) */
    matrix inverses[MAX_ORDER]; /* Wₙ */
    /* Of the present right side. */
    matrix crosses[MAX_ORDER], scaled_crosses[MAX_ORDER]; /* AₙᴴHₙ, and that times Wₙ */
    double squares;                                       /* Σₙ ⟨Hₙ, Hₙ Wₙ⟩ */
    matrix work[MAX_ORDER];
    /* A residual's parts are the Rₙ and α. A direction's are the Cₙ and ⟨H, B⟩, so that the inner product of the two is
     * that of their parts, and then those of the residual that it is made from. */
    linear_system equations;
    unknowns solution;
};

static int pair_of(int n, int m) {
    return n < m ? m * (m - 1) / 2 + n : pair_of(m, n);
}

int cp_curvature_squares(int order) {
    enum { OWN = 4, OF_CONJUGATE_GRADIENTS = 8 };
    return pair_of(0, order) + (OWN + OF_CONJUGATE_GRADIENTS) * order;
}

/* The Rₙ, or the Cₙ, and after them the number. */
static unknowns first_half(const cp_curvature *c, const unknowns *v) {
    return (unknowns){v->team, c->order + 1, v->parts};
}

static unknowns second_half(const cp_curvature *c, const unknowns *v) {
    return (unknowns){v->team, c->order + 1, v->parts + c->order + 1};
}

static double *number_of(const unknowns *half) {
    return half->parts[half->count - 1].local.data;
}

/* Counted as if the factors were multiplied, up to twice the rank of their rows. */
static double iteration_work(const model *m) {
    const double flops = 8;
    double rows = 0;
    for (int n = 0; n < m->layout.order; n++) rows += (double)min64(m->layout.shape[n], 2 * m->size.terms);
    return work_of_pass(m->type, 0, 0) + flops * rows * (double)(m->size.terms * m->size.terms);
}

/* sum += Dₙ, where c->work has the Cₘᵀ. */
static void add_coupling(const cp_curvature *c, int mode, matrix sum) {
    for (int m = 0; m < c->order; m++)
        if (m != mode) matrix_add_hadamard(sum, c->work[m], c->pairs[pair_of(mode, m)]);
}

static tenfold_status multiply(void *context, const unknowns *direction, const unknowns *result) {
    const cp_curvature *c = context;
    unknowns residual = second_half(c, direction);
    unknowns image = first_half(c, result);
    TRY(work_announce(direction->team, iteration_work(c->system->model)));
    unknowns_copy(&image, &residual);
    for (int n = 0; n < c->order; n++) matrix_assign(c->work[n], direction->parts[n].local, TRANSPOSED);
    for (int n = 0; n < c->order; n++) add_coupling(c, n, image.parts[n].local);
    return TENFOLD_OK;
}

/* Cₙ = (α AₙᴴHₙ + Gₙ Rₙ) Wₙ. The threads take strips of its rows. */
static tenfold_status precondition(void *context, const unknowns *residual, const unknowns *result) {
    enum { PRODUCTS_FOR_A_THREAD = 1 << 17 }; /* which repay moving the operands between cores */
    const cp_curvature *c = context;
    unknowns crosses = first_half(c, result);
    unknowns copy = second_half(c, result);
    int64_t rank = c->system->model->size.terms;
    int threads = (int)max64(
        1, min64(c->system->model->layout.team->cpu.threads, c->order * rank * rank * rank / PRODUCTS_FOR_A_THREAD));
    double alpha = *number_of(residual);
#pragma omp parallel for num_threads(threads) if (threads > 1)
    for (int thread = 0; thread < threads; thread++)
        for (int n = 0; n < c->order; n++) {
            matrix strip = matrix_part(c->work[n], threads, thread);
            matrix_axpby(alpha, matrix_part(c->crosses[n], threads, thread), 0, strip);
            matrix_multiply(1, matrix_part(c->system->grams[n], threads, thread), PLAIN, residual->parts[n].local,
                            PLAIN, 1, strip);
            matrix_multiply(1, strip, PLAIN, c->inverses[n], PLAIN, 0,
                            matrix_part(crosses.parts[n].local, threads, thread));
        }
    double along = alpha * c->squares;
    for (int n = 0; n < c->order; n++) along += creal(matrix_inner(c->scaled_crosses[n], residual->parts[n].local));
    matrix_set(crosses.parts[c->order].local, 0, 0, along);
    unknowns_copy(&copy, residual);
    return TENFOLD_OK;
}

static tenfold_status create_equations(pool *owner, cp_curvature *c) {
    const model *m = c->system->model;
    team *sharers = iteration_work(m) > MOST_UNSHARED_WORK ? m->layout.team : m->layout.team->solo;
    factor parts[2 * (MAX_ORDER + 1)];
    unknowns like = {sharers, 2 * (c->order + 1), parts};
    for (int k = 0; k < like.count; k++) {
        int64_t side = k % (c->order + 1) < c->order ? m->size.terms : 1;
        parts[k] = (factor){{side, NULL, group_alone(sharers), sharers->all}, matrix_over(m->type, side, side, NULL)};
    }
    c->equations = (linear_system){c, multiply, precondition, .tolerance = INNER_TOLERANCE,
                                   .most_iterations = MOST_INNER_ITERATIONS};
    TRY(linear_system_allocate(owner, &like, &c->equations));
    c->equations.residual = first_half(c, &c->equations.residual);
    return unknowns_create(owner, &like, &c->solution);
}

tenfold_status cp_curvature_create(pool *owner, cp_system *system, cp_curvature **result) {
    TRY(POOL_NEW(owner, 1, result));
    cp_curvature *c = *result;
    *c = (cp_curvature){system, system->model->layout.order, .unit = 1 / (system->data->norm * system->data->norm)};
    TRY(POOL_NEW(owner, pair_of(0, c->order), &c->pairs));
    for (int k = 0; k < pair_of(0, c->order); k++) TRY(matrix_clone(owner, system->others, &c->pairs[k]));
    for (int n = 0; n < c->order; n++) {
        matrix *squares[] = {&c->inverses[n], &c->crosses[n], &c->scaled_crosses[n], &c->work[n]};
        for (int i = 0; i < COUNT_OF(squares); i++) TRY(matrix_clone(owner, system->others, squares[i]));
    }
    return create_equations(owner, c);
}

static void multiply_pair(const cp_curvature *c, int n, int m) {
    matrix product = c->pairs[pair_of(n, m)];
    matrix_fill(product, c->unit);
    for (int k = 0; k < c->order; k++)
        if (k != n && k != m) matrix_hadamard(product, c->system->grams[k]);
    matrix_conjugate(product);
}

tenfold_status cp_curvature_linearise(cp_curvature *c, double damping) {
    cp_system *s = c->system;
    TRY(cp_system_refresh_all(s));
    for (int n = 0; n < c->order; n++) {
        cp_system_multiply_grams(s, n);
        matrix_scale(s->others, c->unit);
        matrix_add_to_diagonal(s->others, damping);
        TRY(matrix_inverse_root(s->others, DBL_EPSILON, c->work[n]));
        TRY(team_unify_matrix(s->model->layout.team, c->work[n]));
        matrix_multiply(1, c->work[n], PLAIN, c->work[n], ADJOINT, 0, c->inverses[n]);
        for (int m = 0; m < n; m++) multiply_pair(c, n, m);
    }
    return TENFOLD_OK;
}

/* Leaves AₙᴴBₙ in c->crosses, and BₙᴴBₙ in c->scaled_crosses. */
static tenfold_status measure_direction(const cp_curvature *c, const unknowns *b) {
    summand parts[MAX_ORDER][2];
    for (int n = 0; n < c->order; n++) {
        parts[n][0] = factor_cross_part(&c->system->model->factors[n], &b->parts[n], c->crosses[n]);
        parts[n][1] = factor_cross_part(&b->parts[n], &b->parts[n], c->scaled_crosses[n]);
    }
    return team_sum(b->team, 2 * c->order, (const summand *)parts);
}

/* Σₙ ⟨BₙᴴBₙ, Vₙ⟩ + ⟨Cₙ, Dₙ⟩ */
tenfold_status cp_curvature_along(const cp_curvature *c, const unknowns *v, double *result) {
    cp_system *s = c->system;
    *result = 0;
    TRY(measure_direction(c, v));
    for (int n = 0; n < c->order; n++) matrix_assign(c->work[n], c->crosses[n], TRANSPOSED);
    for (int n = 0; n < c->order; n++) {
        cp_system_multiply_grams(s, n);
        *result += c->unit * creal(matrix_inner(c->scaled_crosses[n], s->others));
        matrix_zero(s->others);
        add_coupling(c, n, s->others);
        *result += creal(matrix_inner(c->crosses[n], s->others));
    }
    return team_unify(v->team, sizeof *result, result);
}

/* Bₙ = (α Hₙ + Aₙ Rₙ) Wₙ */
static tenfold_status expand_solution(const cp_curvature *c, const unknowns *right, const unknowns *result) {
    unknowns found = second_half(c, &c->solution);
    for (int k = 0; k < found.count; k++) TRY(team_unify_matrix(result->team, found.parts[k].local));
    for (int n = 0; n < c->order; n++) {
        matrix b = result->parts[n].local;
        matrix_multiply(1, found.parts[n].local, PLAIN, c->inverses[n], PLAIN, 0, c->work[n]);
        matrix_multiply(*number_of(&found), right->parts[n].local, PLAIN, c->inverses[n], PLAIN, 0, b);
        matrix_multiply(1, c->system->model->factors[n].local, PLAIN, c->work[n], PLAIN, 1, b);
    }
    return TENFOLD_OK;
}

tenfold_status cp_curvature_solve(cp_curvature *c, const unknowns *right, const unknowns *result) {
    const unknowns *residual = &c->equations.residual;
    TRY(measure_direction(c, right));
    c->squares = 0;
    for (int n = 0; n < c->order; n++) {
        c->squares += creal(matrix_inner(c->scaled_crosses[n], c->inverses[n]));
        matrix_multiply(1, c->crosses[n], PLAIN, c->inverses[n], PLAIN, 0, c->scaled_crosses[n]);
        matrix_zero(residual->parts[n].local);
    }
    *number_of(residual) = 1;
    TRY(conjugate_gradients(&c->equations, residual, &c->solution));
    return expand_solution(c, right, result);
}
