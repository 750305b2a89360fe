#include "solve/subspace/exact.h"

#include <math.h>

#include "dist/alike.h"
#include "dist/eigen.h"
#include "solve/subspace/projection.h"
#include "tensor/spectrum.h"

/* Up to this size a Gram matrix stays in the cache, and every process solves its eigenproblem. */
enum { MOST_REPEATED_SIDE = 512 };

/* Yᴴ Y, for which each process sums some whole rows. */
static tenfold_status gram_of_columns(const factor *term, matrix gram) {
    SCOPED_POOL(scratch);
    const split *rows = &term->rows;
    matrix adjoint;
    matrix own;
    if (rows->across.size == 1) {
        matrix_gram(term->local, ADJOINT, gram);
        return TENFOLD_OK;
    }
    TRY(matrix_convert(&scratch, term->local, ADJOINT, gram.type, &adjoint));
    TRY(matrix_create(&scratch, gram.type, gram.rows, ceil_div(split_largest_count(rows), rows->across.size), &own));
    TRY(group_scatter_sum(&rows->across, gram.rows, adjoint, own));
    matrix_gram(own, PLAIN, gram);
    return TENFOLD_OK;
}

/* Y Yᴴ, for which each gets some whole columns: along a line of the grid, the blocks meet only zeros. */
static tenfold_status gram_of_rows(const factor *term, matrix gram) {
    SCOPED_POOL(scratch);
    const group *line = &term->rows.along;
    projection y;
    matrix padded;
    TRY(projection_of_terms(&scratch, term, &y));
    if (line->size > 1) {
        TRY(matrix_create(&scratch, gram.type, gram.rows, y.own.columns, &padded));
        matrix_copy(matrix_rows(padded, split_start(&y.rows), y.own.rows), y.own);
        TRY(matrix_create(&scratch, gram.type, gram.rows, ceil_div(padded.columns, line->size), &y.own));
        TRY(group_scatter_sum(line, gram.rows, padded, y.own));
    }
    matrix_gram(y.own, PLAIN, gram);
    return TENFOLD_OK;
}

static tenfold_status orthonormalise_keeping_phases(const factor *u) {
    SCOPED_POOL(scratch);
    matrix triangle;
    TRY(matrix_create(&scratch, u->local.type, u->local.columns, u->local.columns, &triangle));
    TRY(factor_orthonormalise(u, &triangle));
    for (int64_t j = 0; j < triangle.columns; j++) matrix_set(triangle, 0, j, conj(matrix_get(triangle, j, j)));
    turn_by_probe(u->local, matrix_rows(triangle, 0, 1));
    return TENFOLD_OK;
}

/* U = Y V Λ^−½ for the eigenpairs of Yᴴ Y. That is orthonormal but for the roundings of the largest eigenvalue. */
static tenfold_status vectors_from_other_side(const factor *term, double *values, matrix vectors, const factor *u) {
    const double harmless_ratio = 32;
    bool is_orthonormal = values[0] < harmless_ratio * values[vectors.columns - 1];
    for (int64_t j = 0; is_orthonormal && j < vectors.columns; j++) values[j] = 1 / sqrt(values[j]);
    if (is_orthonormal) matrix_scale_columns(vectors, values);
    matrix_multiply(1, term->local, PLAIN, vectors, PLAIN, 0, u->local);
    TRY(factor_sum_copies(u));
    return is_orthonormal ? TENFOLD_OK : orthonormalise_keeping_phases(u);
}

/* The probe's product with Y travels with the Gram matrix, so the phases need no message of their own. */
static tenfold_status solve_by_gram(const factor *term, const factor *u, int64_t side, bool *is_solved) {
    SCOPED_POOL(scratch);
    team *crew = u->rows.along.team;
    bool is_tall = side < u->rows.length;
    double *values = NULL;
    summand parts[2] = {{.is_hermitian = true}};
    matrix vectors;
    matrix products;
    TRY(POOL_NEW(&scratch, u->local.columns, &values));
    TRY(matrix_create(&scratch, u->local.type, side, side, &parts[0].values));
    TRY(matrix_create(&scratch, u->local.type, side, u->local.columns, &vectors));
    matrix gram = parts[0].values;
    TRY(is_tall ? gram_of_columns(term, gram) : gram_of_rows(term, gram));
    if (is_tall) TRY(probe_rows(&scratch, term->local, split_start(&term->rows), &parts[1].values));
    TRY(team_sum(crew, 1 + is_tall, parts));
    TRY(team_eigen_together(crew, gram, values, vectors));
    *is_solved = !gram_blurs_vectors(side, matrix_trace(gram), vectors.columns, values);
    if (!*is_solved) return TENFOLD_OK;
    TRY(is_tall ? matrix_product(&scratch, parts[1].values, PLAIN, vectors, PLAIN, &products)
                : probe_rows(&scratch, vectors, 0, &products));
    turn_by_probe(vectors, products);
    TRY(team_unify_matrix(crew, vectors));
    if (is_tall) return vectors_from_other_side(term, values, vectors, u);
    matrix_copy(u->local, matrix_rows(vectors, split_start(&u->rows), u->local.rows));
    return TENFOLD_OK;
}

/* For large problems and those that need more digits, where a few more messages do not count. */
static tenfold_status solve_in_general(const factor *term, const factor *u) {
    SCOPED_POOL(scratch);
    matrix products;
    TRY(factor_sum_copies(term));
    TRY(factor_leading_vectors(term, u));
    if (!split_is_primary(&term->rows)) matrix_zero(term->local);
    TRY(probe_columns(&scratch, u, &products));
    TRY(team_sum(u->rows.along.team, 1, &(summand){products, false}));
    turn_by_probe(u->local, products);
    return TENFOLD_OK;
}

tenfold_status projection_leading_vectors(const factor *term, const factor *u) {
    int64_t side = min64(term->rows.length, term->local.columns);
    int64_t padded = side * ceil_div(term->local.columns, term->rows.across.size);
    bool is_small = side <= MOST_REPEATED_SIDE && padded <= (int64_t)MOST_REPEATED_SIDE * MOST_REPEATED_SIDE;
    bool is_solved = false;
    if (is_small && u->local.columns <= side) TRY(solve_by_gram(term, u, side, &is_solved));
    return is_solved ? TENFOLD_OK : solve_in_general(term, u);
}
