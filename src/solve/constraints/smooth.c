#include "solve/constraints/smooth.h"

#include <math.h>

#include "dist/exchange.h"

/* H += weight DᵀD, where D takes the second differences of unknowns that lie `stride` apart. */
static void add_second_differences(const quadratic *q, int64_t stride, double weight) {
    static const double stencil[3] = {1, -2, 1};
    for (int64_t j = 0; j + 2 * stride < q->size; j++)
        for (int k = 0; k < 3; k++)
            for (int l = k; l < 3; l++)
                *quadratic_entry(q, j + k * stride, j + l * stride) += weight * stencil[k] * stencil[l];
}

/* The problem of `width` columns with the others held. Each row has its start, its right-hand side, and its pairs. */
static tenfold_status pack_columns(pool *owner, const factor *b, const factor_problem *p, const shifts *added,
                                   int64_t first, int64_t width, matrix *packed) {
    SCOPED_POOL(scratch);
    matrix others;
    matrix explained;
    TRY(matrix_create(owner, b->local.type, b->local.rows, 2 * width + pair_index(0, width), packed));
    TRY(matrix_clone(&scratch, b->local, &others));
    TRY(matrix_clone(&scratch, b->local, &explained));
    matrix_zero(matrix_columns(others, first, width));
    factor_problem_apply(p, others, explained);
    matrix_axpby(1, p->right->local, -1, explained);
    for (int64_t i = 0; i < packed->rows; i++)
        for (int64_t s = 0; s < width; s++) {
            double complex start = matrix_get(b->local, i, first + s);
            matrix_set(*packed, i, s, start);
            matrix_set(*packed, i, width + s, matrix_get(explained, i, first + s) + added->damping[first + s] * start);
            for (int64_t r = 0; r <= s; r++)
                matrix_set(*packed, i, 2 * width + pair_index(r, s),
                           gram_entry(p, i, first + r, first + s) + (r == s ? added->diagonal[first + s] : 0));
        }
    return TENFOLD_OK;
}

static tenfold_status solve_packed(pool *owner, const factor_problem *p, matrix packed, int64_t width, matrix *solved) {
    SCOPED_POOL(scratch);
    int64_t stride = width * dtype_parts(packed.type);
    quadratic q;
    TRY(matrix_clone(owner, matrix_columns(packed, 0, width), solved));
    if (packed.rows == 0) return TENFOLD_OK;
    TRY(create_program(&scratch, p, packed.rows * width, 2 * stride, &q));
    matrix_copy(matrix_over(packed.type, packed.rows, width, q.linear), matrix_columns(packed, width, width));
    for (int64_t i = 0; i < packed.rows; i++)
        for (int64_t s = 0; s < width; s++)
            for (int64_t r = 0; r <= s; r++)
                enter_pair(&q, i * width + r, i * width + s, matrix_get(packed, i, 2 * width + pair_index(r, s)));
    add_second_differences(&q, stride, p->smooth);
    quadratic_minimise(&q, solved->data);
    return TENFOLD_OK;
}

/* Smoothness ties each row to its neighbours, so one process solves the banded system of them all. */
static tenfold_status solve_columns(const factor *b, const factor_problem *p, const shifts *added, int64_t first,
                                    int64_t width) {
    SCOPED_POOL(scratch);
    const group *along = &b->rows.along;
    int64_t start = split_start(&b->rows);
    bool solves = along->rank == 0 && split_is_primary(&b->rows);
    matrix own;
    matrix packed;
    matrix solved;
    TRY(pack_columns(&scratch, b, p, added, first, width, &own));
    TRY(matrix_create(&scratch, own.type, solves ? b->rows.length : 0, own.columns, &packed));
    block held = block_of_matrix(own, start);
    block wanted = block_of_matrix(packed, 0);
    TRY(exchange(along, &held, &wanted));
    TRY(solve_packed(&scratch, p, packed, width, &solved));
    held = block_of_matrix(solved, 0);
    wanted = block_of_matrix(matrix_columns(b->local, first, width), start);
    TRY(exchange(along, &held, &wanted));
    return factor_synchronise(b);
}

/* The band's memory grows with the square of the columns that are solved for together, so many columns, or very long
 * ones, are taken in groups. That lowers the objective, and later sweeps finish the job. */
static int64_t widest_group(int64_t length) {
    return max64(1, min64(16, (int64_t)sqrt(0x1p20 / (double)length)));
}

/* The packed rows are held twice, and the solution once. */
double smooth_workspace_bytes(tenfold_dtype type, int64_t length, int64_t columns) {
    int64_t width = min64(columns, widest_group(length));
    int64_t stride = width * dtype_parts(type);
    int64_t packed = 2 * (2 * width + pair_index(0, width)) + width;
    return (double)(length * packed * dtype_bytes(dtype_wide(type))) + quadratic_bytes(length * stride, 2 * stride);
}

tenfold_status solve_smooth(const factor *b, const factor_problem *p, const shifts *added) {
    int64_t columns = b->local.columns;
    int64_t widest = widest_group(b->rows.length);
    int64_t groups = ceil_div(columns, widest);
    for (int64_t g = 0; g < groups; g++) {
        int64_t first = even_split(columns, groups, g);
        TRY(solve_columns(b, p, added, first, even_split(columns, groups, g + 1) - first));
    }
    return TENFOLD_OK;
}
