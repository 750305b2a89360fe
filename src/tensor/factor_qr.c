/* The QR factorisation of a factor. Columns that are clearly independent are divided by the Cholesky factor of their
 * Gram matrix, once or twice, which takes one sum each time. Others go through a tall-skinny QR. */
#include <math.h>

#include "dist/alike.h"
#include "linalg/cholesky.h"
#include "linalg/factorise.h"
#include "tensor/factor.h"

/* Where a part's triangle starts when the parts' triangles, of so many columns, are stacked. */
static int64_t stack_offset(const split *rows, int64_t columns, int part) {
    int64_t offset = 0;
    for (int p = 0; p < part; p++) offset += min64(columns, split_start_of(rows, p + 1) - split_start_of(rows, p));
    return offset;
}

static matrix own_part(const split *rows, matrix stack, int64_t count) {
    return matrix_rows(stack, stack_offset(rows, stack.columns, rows->along.rank), count);
}

static tenfold_status factorise_rows(pool *owner, const split *rows, matrix own, matrix stack, matrix *q) {
    matrix r;
    TRY(matrix_qr(owner, own, q, &r));
    matrix_copy(own_part(rows, stack, r.rows), r);
    return TENFOLD_OK;
}

/* Overwrites the stack with its Q. */
static tenfold_status factorise_stack(const split *rows, matrix stack, matrix triangle) {
    SCOPED_POOL(scratch);
    matrix used = matrix_rows(stack, 0, stack_offset(rows, stack.columns, rows->along.size));
    matrix q;
    matrix r;
    TRY(matrix_qr(&scratch, used, &q, &r));
    matrix_copy(used, q);
    matrix_copy(matrix_rows(triangle, 0, r.rows), r);
    return TENFOLD_OK;
}

static matrix diagonal_block(matrix square, const int64_t *first_column, int64_t term) {
    matrix columns = columns_of_term(square, first_column, term);
    return matrix_rows(columns, first_column[term], columns.columns);
}

/* One line of the grid factorises the rows, its first process the stacked triangles, and the other lines take copies,
 * since the basis that completes a deficient matrix is at the mercy of rounding. */
static tenfold_status reflect(const factor *a, int64_t terms, const int64_t *first_column, matrix upper) {
    SCOPED_POOL(scratch);
    const split *rows = &a->rows;
    matrix own = factor_share(a);
    int64_t widest = 0;
    for (int64_t t = 0; t < terms; t++) widest = max64(widest, columns_of_term(own, first_column, t).columns);
    matrix *own_q = NULL;
    matrix stack;
    TRY(POOL_NEW(&scratch, terms, &own_q));
    TRY(matrix_create(&scratch, own.type, stack_offset(rows, widest, rows->along.size), own.columns, &stack));
    matrix_zero(upper);

    for (int64_t t = 0; t < terms; t++)
        TRY(factorise_rows(&scratch, rows, columns_of_term(own, first_column, t),
                           columns_of_term(stack, first_column, t), &own_q[t]));
    TRY(group_sum_to(&rows->along, 0, stack));
    for (int64_t t = 0; t < terms && rows->along.rank == 0 && split_is_primary(rows); t++)
        TRY(factorise_stack(rows, columns_of_term(stack, first_column, t), diagonal_block(upper, first_column, t)));
    TRY(group_broadcast(&rows->along, 0, stack.rows * stack.columns * dtype_bytes(stack.type), stack.data));
    for (int64_t t = 0; t < terms; t++)
        matrix_multiply(1, own_q[t], PLAIN, own_part(rows, columns_of_term(stack, first_column, t), own_q[t].columns),
                        PLAIN, 0, columns_of_term(own, first_column, t));
    TRY(factor_synchronise(a));
    return group_sum(&rows->along.team->all, upper);
}

/* Of each term's own block of the Gram matrix. */
static tenfold_status factorise_terms(team *crew, matrix gram, int64_t terms, const int64_t *first_column, matrix upper,
                                      double *inflation) {
    *inflation = 1;
    for (int64_t t = 0; t < terms; t++) {
        double own = 0;
        TRY(matrix_cholesky(diagonal_block(gram, first_column, t), diagonal_block(upper, first_column, t), &own));
        *inflation = fmax(*inflation, own);
    }
    TRY(team_unify(crew, sizeof *inflation, inflation));
    return isinf(*inflation) ? TENFOLD_OK : team_unify_matrix(crew, upper);
}

/* Writes a = (new a) upper. `inflation` says how far that is from orthonormal, and `gram` is then the new one. */
static tenfold_status take_pass(const factor *a, int64_t terms, const int64_t *first_column, bool is_last, matrix gram,
                                matrix upper, double *inflation) {
    const double most_inflation = 1e10; /* which leaves a second pass next to nothing to do */
    TRY(factor_cross(a, a, gram));
    TRY(factorise_terms(a->rows.along.team, gram, terms, first_column, upper, inflation));
    if (*inflation > (is_last ? HARMLESS_INFLATION : most_inflation)) {
        *inflation = 1;
        TRY(reflect(a, terms, first_column, upper));
        return terms > 1 ? factor_cross(a, a, gram) : TENFOLD_OK;
    }
    for (int64_t t = 0; t < terms; t++)
        matrix_divide_by_upper(columns_of_term(a->local, first_column, t), diagonal_block(upper, first_column, t));
    if (terms > 1) matrix_divide_gram(gram, upper);
    return factor_unify(a);
}

static tenfold_status multiply_triangles(matrix later, matrix earlier) {
    SCOPED_POOL(scratch);
    matrix product;
    TRY(matrix_product(&scratch, later, PLAIN, earlier, PLAIN, &product));
    matrix_copy(earlier, product);
    return TENFOLD_OK;
}

tenfold_status factor_orthonormalise_terms(const factor *a, int64_t terms, const int64_t *first_column,
                                           const matrix *triangles, const matrix *gram) {
    SCOPED_POOL(scratch);
    double inflation = 0;
    matrix squares[3]; /* the Gram matrix, and each pass's triangles */
    for (int i = 0; i < 3; i++)
        TRY(matrix_create(&scratch, a->local.type, a->local.columns, a->local.columns, &squares[i]));
    TRY(take_pass(a, terms, first_column, false, squares[0], squares[1], &inflation));
    bool repeats = inflation > HARMLESS_INFLATION;
    if (repeats) TRY(take_pass(a, terms, first_column, true, squares[0], squares[2], &inflation));
    for (int64_t t = 0; t < terms; t++) {
        matrix triangle = diagonal_block(squares[1], first_column, t);
        matrix identity = diagonal_block(squares[0], first_column, t);
        if (triangles && repeats) TRY(multiply_triangles(diagonal_block(squares[2], first_column, t), triangle));
        if (triangles)
            matrix_copy(matrix_rows(columns_of_term(*triangles, first_column, t), 0, triangle.rows), triangle);
        matrix_zero(identity);
        matrix_add_to_diagonal(identity, 1);
    }
    if (gram) matrix_copy(*gram, squares[0]);
    return TENFOLD_OK;
}

tenfold_status factor_orthonormalise(const factor *a, const matrix *triangle) {
    return factor_orthonormalise_terms(a, 1, (int64_t[]){0, a->local.columns}, triangle, NULL);
}

tenfold_status factor_make_polar(const factor *a) {
    SCOPED_POOL(scratch);
    team *crew = a->rows.along.team;
    double *values = NULL;
    matrix square;
    matrix u;
    matrix v_adjoint;
    matrix q;
    TRY(matrix_create(&scratch, a->local.type, a->local.columns, a->local.columns, &square));
    TRY(factor_orthonormalise(a, &square));
    TRY(matrix_svd(&scratch, square, &u, &values, &v_adjoint));
    matrix_multiply(1, u, PLAIN, v_adjoint, PLAIN, 0, square);
    TRY(team_unify_matrix(crew, square));
    TRY(matrix_clone(&scratch, a->local, &q));
    matrix_multiply(1, q, PLAIN, square, PLAIN, 0, a->local);
    return TENFOLD_OK;
}
