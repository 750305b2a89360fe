/* A tall-skinny QR. One line of the grid factorises the rows, its first process the stacked triangles, and the other
 * lines take copies, since the basis that completes a deficient matrix is at the mercy of rounding. */
#include "dist/collectives.h"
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

tenfold_status factor_orthonormalise_terms(const factor *a, int64_t terms, const int64_t *first_column,
                                           const matrix *triangles) {
    SCOPED_POOL(scratch);
    const split *rows = &a->rows;
    matrix own = factor_share(a);
    int64_t widest = 0;
    for (int64_t t = 0; t < terms; t++) widest = max64(widest, columns_of_term(own, first_column, t).columns);
    matrix *own_q = NULL;
    matrix stack;
    matrix r;
    TRY(POOL_NEW(&scratch, terms, &own_q));
    TRY(matrix_create(&scratch, own.type, stack_offset(rows, widest, rows->along.size), own.columns, &stack));
    TRY(matrix_create(&scratch, own.type, widest, own.columns, &r));

    for (int64_t t = 0; t < terms; t++)
        TRY(factorise_rows(&scratch, rows, columns_of_term(own, first_column, t),
                           columns_of_term(stack, first_column, t), &own_q[t]));
    TRY(group_sum_to(&rows->along, 0, stack));
    for (int64_t t = 0; t < terms && rows->along.rank == 0 && split_is_primary(rows); t++)
        TRY(factorise_stack(rows, columns_of_term(stack, first_column, t), columns_of_term(r, first_column, t)));
    TRY(group_broadcast(&rows->along, 0, stack.rows * stack.columns * dtype_bytes(stack.type), stack.data));
    for (int64_t t = 0; t < terms; t++)
        matrix_multiply(1, own_q[t], PLAIN, own_part(rows, columns_of_term(stack, first_column, t), own_q[t].columns),
                        PLAIN, 0, columns_of_term(own, first_column, t));
    TRY(factor_synchronise(a));
    if (!triangles) return TENFOLD_OK;
    TRY(group_sum(&rows->along.team->all, r));
    matrix_copy(matrix_rows(*triangles, 0, widest), r);
    return TENFOLD_OK;
}

tenfold_status factor_orthonormalise(const factor *a, const matrix *triangle) {
    return factor_orthonormalise_terms(a, 1, (int64_t[]){0, a->local.columns}, triangle);
}

tenfold_status factor_make_polar(const factor *a) {
    SCOPED_POOL(scratch);
    team *crew = a->rows.along.team;
    matrix square;
    matrix q;
    TRY(matrix_create(&scratch, a->local.type, a->local.columns, a->local.columns, &square));
    TRY(factor_orthonormalise(a, &square));
    if (team_is_root(crew)) {
        matrix u;
        matrix v_adjoint;
        double *values = NULL;
        TRY(matrix_svd(&scratch, square, &u, &values, &v_adjoint));
        matrix_multiply(1, u, PLAIN, v_adjoint, PLAIN, 0, square);
    }
    TRY(team_share_matrix(crew, square));
    TRY(matrix_clone(&scratch, a->local, &q));
    matrix_multiply(1, q, PLAIN, square, PLAIN, 0, a->local);
    return TENFOLD_OK;
}
