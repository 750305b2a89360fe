/* Each half of a step makes one side orthonormal and multiplies it by Y or Yᴴ, so that no digits are lost. While the
 * columns are well apart, as they are near the answer, their Gram matrix goes with the product's sum and both are
 * divided by its Cholesky factor afterwards. A half step is then one message. */
#include "solve/subspace/subspace.h"

#include <math.h>

#include "dist/alike.h"
#include "linalg/cholesky.h"
#include "linalg/factorise.h"
#include "solve/subspace/exact.h"
#include "solve/subspace/projection.h"

enum { TOTAL_SQUARES, FIRST_SQUARES, HALF_SQUARES, DOUBTS, SUM_COUNT };

typedef struct iteration {
    team *team;
    projection y;
    factor u, v;           /* between rounds, u is orthonormal and v = Yᴴ u */
    bool is_careful;       /* each side is made orthonormal before it is multiplied */
    double own[SUM_COUNT]; /* this process's terms of the next */
    double sums[SUM_COUNT]; /* ‖Y‖², ‖v‖² at first, ‖Y v‖² in the latest step, and the divisions that lost digits */
    matrix u_gram, v_gram, upper, probes;
} iteration;

static tenfold_status take_half_step(iteration *it, transpose op, const factor *from, const factor *to) {
    const double most_inflation = 100; /* which costs a digit */
    double inflation = 0;
    if (it->is_careful) {
        TRY(factor_orthonormalise(from, NULL));
        return projection_multiply(&it->y, op, from, to, NULL);
    }
    TRY(projection_multiply(&it->y, op, from, to, &it->u_gram));
    TRY(matrix_cholesky(it->u_gram, it->upper, &inflation));
    if (inflation <= most_inflation) matrix_divide_by_upper(to->local, it->upper);
    if (inflation > most_inflation) it->own[DOUBTS]++;
    return TENFOLD_OK;
}

/* Finds v = Yᴴ u and the sums, and makes u orthonormal unless its columns are too close for that. */
static tenfold_status close_round(iteration *it, bool *is_closed) {
    SCOPED_POOL(scratch);
    double inflation = 0;
    matrix probes;
    TRY(factor_unify(&it->u));
    TRY(projection_multiply(&it->y, ADJOINT, &it->u, &it->v, NULL));
    TRY(probe_columns(&scratch, &it->u, &probes));
    for (int i = 0; i < SUM_COUNT; i++) it->sums[i] = it->own[i];
    summand parts[] = {factor_cross_part(&it->u, &it->u, it->u_gram),
                       factor_cross_part(&it->v, &it->v, it->v_gram),
                       {probes, false},
                       summand_of_numbers(SUM_COUNT, it->sums)};
    TRY(team_sum(it->team, COUNT_OF(parts), parts));
    TRY(matrix_cholesky(it->u_gram, it->upper, &inflation));
    TRY(team_unify(it->team, sizeof inflation, &inflation));
    *is_closed = inflation <= HARMLESS_INFLATION;
    if (!*is_closed) return TENFOLD_OK;
    matrix_copy(it->probes, probes);
    matrix_divide_by_upper(it->u.local, it->upper);
    matrix_divide_by_upper(it->v.local, it->upper);
    matrix_divide_by_upper(it->probes, it->upper);
    matrix_divide_gram(it->v_gram, it->upper);
    return TENFOLD_OK;
}

static tenfold_status take_round(iteration *it, int steps) {
    bool is_closed = false;
    for (int step = 0; step < steps; step++) {
        if (step > 0) TRY(take_half_step(it, ADJOINT, &it->u, &it->v));
        TRY(take_half_step(it, PLAIN, &it->v, &it->u));
    }
    it->own[HALF_SQUARES] = matrix_squares(factor_portion(&it->u));
    if (!it->is_careful) TRY(close_round(it, &is_closed));
    if (is_closed || it->sums[DOUBTS] > 0) return TENFOLD_OK;
    TRY(factor_orthonormalise(&it->u, NULL));
    TRY(close_round(it, &is_closed));
    return is_closed ? TENFOLD_OK : FAILED("the projection of the tensor is not finite");
}

/* Whether the latest half step gained little, or the rest of Y is so weak beside the span that one step has done all
 * there is to do. */
static tenfold_status has_sufficed(const iteration *it, double small_gain, bool *suffices) {
    const double weak_share = 0.02;
    double rest = it->sums[TOTAL_SQUARES] - it->sums[HALF_SQUARES];
    double gain = fabs(matrix_trace(it->v_gram) - it->sums[HALF_SQUARES]);
    double weakest = INFINITY;
    double inflation = 0;
    TRY(matrix_cholesky(it->v_gram, it->upper, &inflation));
    for (int64_t j = 0; j < it->v_gram.rows; j++) weakest = fmin(weakest, creal(matrix_get(it->v_gram, j, j)));
    *suffices = rest < weak_share * weakest / inflation || gain < small_gain * rest;
    return team_unify(it->team, sizeof *suffices, suffices);
}

/* The right singular vectors of v. Its Gram matrix has the digits to order them unless some are very weak. */
static tenfold_status find_rotation(pool *owner, const iteration *it, matrix *rotation) {
    const double half_the_digits = 1e-8;
    int64_t rank = it->v_gram.rows;
    double *values = NULL;
    matrix left;
    TRY(POOL_NEW(owner, rank, &values));
    TRY(matrix_eigen(owner, it->v_gram, rank, values, rotation));
    bool is_clear = values[rank - 1] > half_the_digits * values[0];
    TRY(team_unify(it->team, sizeof is_clear, &is_clear));
    if (is_clear) return TENFOLD_OK;
    TRY(factor_orthonormalise(&it->v, &it->upper));
    TRY(matrix_svd(owner, it->upper, &left, &values, rotation));
    return matrix_convert(owner, *rotation, ADJOINT, rotation->type, rotation);
}

/* u = the singular vectors within the iteration's span. */
static tenfold_status order_by_strength(const iteration *it, const factor *u) {
    SCOPED_POOL(scratch);
    matrix rotation;
    matrix probes;
    TRY(find_rotation(&scratch, it, &rotation));
    TRY(matrix_product(&scratch, it->probes, PLAIN, rotation, PLAIN, &probes));
    turn_by_probe(rotation, probes);
    TRY(team_unify_matrix(it->team, rotation));
    matrix_multiply(1, it->u.local, PLAIN, rotation, PLAIN, 0, u->local);
    return TENFOLD_OK;
}

static tenfold_status iterate_from(iteration *it, const factor *u, subspace_effort effort) {
    bool suffices = effort.most_steps == effort.least_steps;
    TRY(projection_multiply(&it->y, ADJOINT, u, &it->v, NULL));
    it->own[FIRST_SQUARES] = matrix_squares(factor_portion(&it->v));
    it->own[DOUBTS] = it->sums[DOUBTS] = 0;
    TRY(take_round(it, effort.least_steps));
    if (suffices || it->sums[DOUBTS] > 0) return TENFOLD_OK;
    TRY(has_sufficed(it, effort.small_gain, &suffices));
    return suffices ? TENFOLD_OK : take_round(it, effort.most_steps - effort.least_steps);
}

static tenfold_status create_iteration(pool *owner, const factor *term, const factor *u, iteration *it) {
    matrix *squares[] = {&it->u_gram, &it->v_gram, &it->upper};
    tenfold_dtype type = u->local.type;
    int64_t rank = u->local.columns;
    TRY(projection_of_terms(owner, term, &it->y));
    it->own[TOTAL_SQUARES] = matrix_squares(it->y.own);
    TRY(factor_create(owner, &it->y.rows, type, rank, &it->u));
    TRY(factor_create(owner, &it->y.columns, type, rank, &it->v));
    for (int i = 0; i < COUNT_OF(squares); i++) TRY(matrix_create(owner, type, rank, rank, squares[i]));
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

tenfold_status subspace_improve(const factor *term, const factor *u, subspace_effort effort, double *gain) {
    SCOPED_POOL(scratch);
    iteration it = {u->rows.along.team, .is_careful = effort.is_from_random};
    if (subspace_is_found_exactly(min64(u->rows.length, term->local.columns), u->local.columns))
        return improve_exactly(term, u, gain);
    TRY(create_iteration(&scratch, term, u, &it));
    TRY(iterate_from(&it, u, effort));
    it.is_careful = true;
    if (it.sums[DOUBTS] > 0) TRY(iterate_from(&it, u, effort));
    *gain = matrix_trace(it.v_gram) - it.sums[FIRST_SQUARES];
    TRY(team_unify(it.team, sizeof *gain, gain));
    return order_by_strength(&it, u);
}
