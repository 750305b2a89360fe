/* Two steps with G = Y Yᴴ, of which the first is shifted:
 *
 *     U ← the span of G (G − σ) U,    σ = ¾ min(the weakest of UᴴGU, ‖Y‖² − ‖UᴴY‖²).
 *
 * The shift speeds up the directions just beyond the span, which plain steps shed most slowly. On three real fields and
 * on noise, HOOI then needed fewer sweeps than with four plain steps.
 *
 * Each half of a step makes one side orthonormal and multiplies it by Y or Yᴴ, so that no digits are lost. While the
 * columns are well conditioned, as they are near the answer, their Gram matrix goes with the product's sum and the
 * product is divided by its Cholesky factor afterwards. A half step is then one message. */
#include "solve/subspace/subspace.h"

#include <float.h>
#include <math.h>

#include "dist/alike.h"
#include "linalg/cholesky.h"
#include "linalg/factorise.h"
#include "solve/subspace/exact.h"
#include "solve/subspace/projection.h"

static const double MOST_INFLATION = 100; /* of a division by a Cholesky factor, which then costs a digit */

enum { FIRST_SQUARES, DOUBTS, SUM_COUNT };

typedef struct iteration {
    team *team;
    projection y;
    factor v, w;            /* split like the columns of Y, and like its rows */
    double sums[SUM_COUNT]; /* ‖UᴴY‖², and the divisions that lost digits; at first this process's terms */
    matrix gram, upper;
    matrix probes;    /* of w: see projection.h */
    double inflation; /* of the latest Cholesky factor */
} iteration;

static tenfold_status factorise_gram(iteration *it) {
    return matrix_cholesky(it->gram, it->upper, &it->inflation);
}

static void divide(iteration *it, const factor *product) {
    if (it->inflation <= MOST_INFLATION) matrix_divide_by_upper(product->local, it->upper);
    if (it->inflation > MOST_INFLATION) it->sums[DOUBTS]++;
}

/* Every eigenvalue of G beyond the span is at most the rest of its trace. */
static double shift_of(const iteration *it, double total_squares) {
    const double share = 0.75; /* with more, the middle of the spectrum would hardly shrink */
    double weakest = INFINITY;
    for (int64_t j = 0; j < it->gram.rows; j++) weakest = fmin(weakest, creal(matrix_get(it->gram, j, j)));
    return share * fmax(0, fmin(weakest / it->inflation, total_squares - matrix_trace(it->gram)));
}

static tenfold_status take_half_step(iteration *it, transpose op, const factor *from, const factor *to) {
    matrix_cross(from->local, from->local, it->gram);
    TRY(projection_multiply(&it->y, op, from, to, 1, &(summand){it->gram, true}));
    TRY(factorise_gram(it));
    divide(it, to);
    return TENFOLD_OK;
}

/* ‖Y‖² is summed on the way, first down the rows and then along them. */
static tenfold_status take_shifted_steps(iteration *it, const factor *u) {
    double total_squares = matrix_squares(it->y.own);
    summand others[] = {summand_of_numbers(1, &total_squares), {it->gram, true}};
    TRY(projection_multiply(&it->y, ADJOINT, u, &it->v, 1, others));
    it->sums[FIRST_SQUARES] = matrix_squares(factor_portion(&it->v));
    matrix_cross(it->v.local, it->v.local, it->gram);
    TRY(projection_multiply(&it->y, PLAIN, &it->v, &it->w, 2, others));
    TRY(factorise_gram(it));
    matrix_axpby(-shift_of(it, total_squares), u->local, 1, it->w.local);
    divide(it, &it->w);
    TRY(take_half_step(it, ADJOINT, &it->w, &it->v));
    return take_half_step(it, PLAIN, &it->v, &it->w);
}

/* For ill-conditioned columns. Without a shift, the steps cannot lose. */
static tenfold_status take_careful_steps(iteration *it, const factor *u) {
    it->sums[DOUBTS] = 0;
    for (int step = 0; step < SUBSPACE_STEPS; step++) {
        if (step > 0) TRY(factor_orthonormalise(&it->w, NULL));
        TRY(projection_multiply(&it->y, ADJOINT, step == 0 ? u : &it->w, &it->v, 0, NULL));
        if (step == 0) it->sums[FIRST_SQUARES] = matrix_squares(factor_portion(&it->v));
        TRY(factor_orthonormalise(&it->v, NULL));
        TRY(projection_multiply(&it->y, PLAIN, &it->v, &it->w, 0, NULL));
    }
    return TENFOLD_OK;
}

static tenfold_status probe(const iteration *it) {
    SCOPED_POOL(scratch);
    matrix products;
    TRY(probe_columns(&scratch, &it->w, &products));
    matrix_copy(it->probes, products);
    return TENFOLD_OK;
}

/* Sums the Gram matrix of w = Y v, its probes and the sums. As v is orthonormal, the span of w holds at least ‖w‖². */
static tenfold_status measure(iteration *it, double *gain, bool *is_sound) {
    TRY(factor_unify(&it->w));
    TRY(probe(it));
    summand parts[] = {
        factor_cross_part(&it->w, &it->w, it->gram), {it->probes, false}, summand_of_numbers(SUM_COUNT, it->sums)};
    TRY(team_sum(it->team, COUNT_OF(parts), parts));
    *gain = matrix_trace(it->gram) - it->sums[FIRST_SQUARES];
    TRY(team_unify(it->team, sizeof *gain, gain));
    *is_sound = it->sums[DOUBTS] == 0 && *gain >= -MOST_INFLATION * DBL_EPSILON * it->sums[FIRST_SQUARES];
    return TENFOLD_OK;
}

/* Makes w orthonormal, with its probes, and leaves the triangle in `upper`. */
static tenfold_status orthonormalise(iteration *it) {
    TRY(factorise_gram(it));
    TRY(team_unify(it->team, sizeof it->inflation, &it->inflation));
    if (it->inflation <= HARMLESS_INFLATION) {
        matrix_divide_by_upper(it->w.local, it->upper);
        matrix_divide_by_upper(it->probes, it->upper);
        return TENFOLD_OK;
    }
    TRY(factor_orthonormalise(&it->w, &it->upper));
    TRY(probe(it));
    return team_sum(it->team, 1, &(summand){it->probes, false});
}

/* u = the left singular vectors of w. */
static tenfold_status order_by_strength(iteration *it, const factor *u) {
    SCOPED_POOL(scratch);
    double *values = NULL;
    matrix rotation;
    matrix right;
    matrix probes;
    TRY(orthonormalise(it));
    TRY(matrix_svd(&scratch, it->upper, &rotation, &values, &right));
    TRY(matrix_product(&scratch, it->probes, PLAIN, rotation, PLAIN, &probes));
    turn_by_probe(rotation, probes);
    TRY(team_unify_matrix(it->team, rotation));
    matrix_multiply(1, it->w.local, PLAIN, rotation, PLAIN, 0, u->local);
    return TENFOLD_OK;
}

static tenfold_status create_iteration(pool *owner, const factor *term, const factor *u, iteration *it) {
    tenfold_dtype type = u->local.type;
    int64_t rank = u->local.columns;
    TRY(projection_of_terms(owner, term, &it->y));
    TRY(factor_create(owner, &it->y.rows, type, rank, &it->w));
    TRY(factor_create(owner, &it->y.columns, type, rank, &it->v));
    TRY(matrix_create(owner, type, rank, rank, &it->gram));
    TRY(matrix_create(owner, type, rank, rank, &it->upper));
    return matrix_create(owner, type, 1, rank, &it->probes);
}

static tenfold_status improve_exactly(const factor *term, const factor *u, double *gain) {
    SCOPED_POOL(scratch);
    matrix before;
    matrix after;
    TRY(projection_reduce(&scratch, term, u, &before));
    TRY(projection_leading_vectors(term, u));
    TRY(projection_reduce(&scratch, term, u, &after));
    *gain = matrix_squares(after) - matrix_squares(before);
    return TENFOLD_OK;
}

tenfold_status subspace_improve(const factor *term, const factor *u, bool is_from_random, double *gain) {
    SCOPED_POOL(scratch);
    iteration it = {.team = u->rows.along.team};
    bool is_sound = false;
    if (subspace_is_found_exactly(min64(u->rows.length, term->local.columns), u->local.columns))
        return improve_exactly(term, u, gain);
    TRY(create_iteration(&scratch, term, u, &it));
    if (!is_from_random) {
        TRY(take_shifted_steps(&it, u));
        TRY(measure(&it, gain, &is_sound));
    }
    if (!is_sound) {
        TRY(take_careful_steps(&it, u));
        TRY(measure(&it, gain, &is_sound));
    }
    if (!isfinite(*gain)) return FAILED("the projection of the tensor is not finite");
    return order_by_strength(&it, u);
}
