#include "solve/constraints/smooth.h"

#include <math.h>

#include "dist/collectives.h"
#include "solve/constraints/segments.h"

/* H += weight DᵀD, where D takes the second differences of unknowns that lie `stride` apart. */
static void add_second_differences(const quadratic *q, int64_t stride, double weight) {
    static const double stencil[3] = {1, -2, 1};
    for (int64_t j = 0; j + 2 * stride < q->size; j++)
        for (int k = 0; k < 3; k++)
            for (int l = k; l < 3; l++)
                *quadratic_entry(q, j + k * stride, j + l * stride) += weight * stencil[k] * stencil[l];
}

/* Enters the segment's own rows of `width` columns, with the other columns held. */
static void enter_rows(const quadratic *q, const segment *own, matrix b, const factor_problem *p, const shifts *added,
                       int64_t first, int64_t width) {
    matrix linear = matrix_over(b.type, own->count, width, q->linear + q->ties->lead);
    for (int64_t i = 0; i < own->count; i++) {
        int64_t row = own->first + i;
        int64_t place = (own->lead + i) * width - first;
        for (int64_t s = first; s < first + width; s++) {
            double complex right = matrix_get(p->right->local, row, s) + added->damping[s] * matrix_get(b, row, s);
            for (int64_t r = 0; r < b.columns; r++)
                if (r < first || r >= first + width) right -= matrix_get(b, row, r) * gram_entry(p, row, r, s);
            matrix_set(linear, i, s - first, right);
            for (int64_t r = first; r <= s; r++)
                enter_pair(q, place + r, place + s, gram_entry(p, row, r, s) + (r == s ? added->diagonal[s] : 0));
        }
    }
}

static tenfold_status solve_columns(const segment *own, matrix b, const factor_problem *p, const shifts *added,
                                    int64_t first, int64_t width) {
    SCOPED_POOL(scratch);
    int64_t stride = width * dtype_parts(b.type);
    matrix columns = matrix_columns(matrix_rows(b, own->first, own->count), first, width);
    matrix x;
    junction neighbours;
    quadratic q;
    TRY(matrix_create(&scratch, b.type, own->lead + own->count + own->trail, width, &x));
    TRY(junction_create(&scratch, own, stride, &neighbours));
    TRY(create_program(&scratch, p, x.rows * width, 2 * stride, &q));
    q.ties = &neighbours.ties;
    enter_rows(&q, own, b, p, added, first, width);
    add_second_differences(&q, stride, p->smooth);
    matrix_copy(matrix_rows(x, own->lead, own->count), columns);
    quadratic_minimise(&q, x.data);
    matrix_copy(columns, matrix_rows(x, own->lead, own->count));
    return neighbours.status;
}

/* The band's memory grows with the square of the columns that are solved for together, so many columns, or very long
 * ones, are taken in groups. That lowers the objective, and later sweeps finish the job. The groups are the same on any
 * number of processes, so that the result is. */
static int64_t widest_group(int64_t length) {
    enum { MOST_COLUMNS = 16 };
    const double most_band_rows = 0x1p20; /* the length times the square of the columns */
    return max64(1, min64(MOST_COLUMNS, (int64_t)sqrt(most_band_rows / (double)length)));
}

double smooth_workspace_bytes(tenfold_dtype type, int64_t length, int64_t columns, int64_t parts, int64_t copies) {
    int64_t width = min64(columns, widest_group(length));
    int64_t stride = width * dtype_parts(type);
    int64_t rows = segment_most_rows(length, parts, copies);
    int64_t numbers = ceil_div(length, parts) * columns + rows * width;
    return (double)numbers * (double)dtype_bytes(dtype_wide(type)) + quadratic_bytes(rows * stride, 2 * stride) +
           junction_bytes(length, parts, copies, stride);
}

tenfold_status solve_smooth(const factor *b, const factor_problem *p, const shifts *added) {
    SCOPED_POOL(scratch);
    segment own = segment_of(&b->rows);
    int64_t columns = b->local.columns;
    int64_t groups = ceil_div(columns, widest_group(b->rows.length));
    matrix solved;
    TRY(matrix_create(&scratch, b->local.type, b->local.rows, columns, &solved));
    matrix_copy(matrix_rows(solved, own.first, own.count), matrix_rows(b->local, own.first, own.count));
    for (int64_t g = 0; g < groups; g++) {
        int64_t first = even_split(columns, groups, g);
        TRY(solve_columns(&own, solved, p, added, first, even_split(columns, groups, g + 1) - first));
    }
    TRY(group_sum_rows(&b->rows.across, b->rows.length, solved));
    matrix_copy(b->local, solved);
    return TENFOLD_OK;
}
