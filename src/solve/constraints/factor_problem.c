#include "solve/constraints/factor_problem.h"

#include <math.h>

#include "dist/collectives.h"
#include "dist/exchange.h"
#include "linalg/quadratic.h"

/* Vᵢ[r, s] for a local row. */
static double complex gram_entry(const factor_problem *p, int64_t row, int64_t r, int64_t s) {
    if (!p->row_grams) return matrix_get(p->gram, r, s);
    matrix pairs = p->row_grams->local;
    return r <= s ? matrix_get(pairs, row, pair_index(r, s)) : conj(matrix_get(pairs, row, pair_index(s, r)));
}

void factor_problem_apply(const factor_problem *problem, matrix b, matrix result) {
    if (!problem->row_grams) matrix_multiply(1, b, PLAIN, problem->gram, PLAIN, 0, result);
    for (int64_t i = 0; problem->row_grams && i < b.rows; i++)
        for (int64_t s = 0; s < b.columns; s++) {
            double complex sum = 0;
            for (int64_t r = 0; r < b.columns; r++) sum += matrix_get(b, i, r) * gram_entry(problem, i, r, s);
            matrix_set(result, i, s, sum);
        }
}

double damping_for(double precision) {
    return pow(precision, 2.0 / 3);
}

/* What each column adds to the diagonal of every Vᵢ, and the damping within that. */
typedef struct shifts {
    double *diagonal, *damping;
} shifts;

static tenfold_status find_shifts(pool *owner, const factor_problem *p, shifts *result) {
    TRY(POOL_NEW(owner, p->gram.rows, &result->diagonal));
    TRY(POOL_NEW(owner, p->gram.rows, &result->damping));
    for (int64_t r = 0; r < p->gram.rows; r++) {
        double size = creal(matrix_get(p->gram, r, r));
        result->damping[r] = damping_for(p->precision) * (size > 0 ? size : 1);
        result->diagonal[r] = result->damping[r] + (p->ridge ? p->ridge[r] : 0);
    }
    return TENFOLD_OK;
}

/* Enters V[r, s], for r ≤ s, as the block of H that it is in real and imaginary parts. */
static void enter_pair(const quadratic *q, int64_t r, int64_t s, double complex value) {
    int64_t i = r * q->parts;
    int64_t j = s * q->parts;
    *quadratic_entry(q, i, j) = creal(value);
    if (q->parts == 1) return;
    *quadratic_entry(q, i + 1, j + 1) = creal(value);
    if (r == s) return;
    *quadratic_entry(q, i, j + 1) = cimag(value);
    *quadratic_entry(q, i + 1, j) = -cimag(value);
}

static tenfold_status create_program(pool *owner, const factor_problem *p, int64_t numbers, int64_t band,
                                     quadratic *q) {
    int64_t parts = dtype_parts(p->gram.type);
    TRY(quadratic_create(owner, numbers * parts, band, parts, q));
    q->l1 = p->l1;
    q->nonneg = p->nonneg;
    return TENFOLD_OK;
}

static tenfold_status solve_some_rows(matrix b, const factor_problem *p, const shifts *added, int64_t first,
                                      int64_t end) {
    SCOPED_POOL(scratch);
    quadratic q;
    TRY(create_program(&scratch, p, b.columns, b.columns * dtype_parts(b.type) - 1, &q));
    for (int64_t i = first; i < end; i++) {
        double *x = matrix_at(b, i, 0);
        const double *right = matrix_at(p->right->local, i, 0);
        for (int64_t s = 0; (p->row_grams || i == first) && s < b.columns; s++)
            for (int64_t r = 0; r <= s; r++)
                enter_pair(&q, r, s, gram_entry(p, i, r, s) + (r == s ? added->diagonal[r] : 0));
        for (int64_t j = 0; j < q.size; j++) q.linear[j] = right[j] + added->damping[j / q.parts] * x[j];
        if (matrix_squares(matrix_rows(p->right->local, i, 1)) == 0) /* as in a slice with no observed entry */
            matrix_zero(matrix_rows(b, i, 1));
        else
            quadratic_minimise(&q, x);
    }
    return TENFOLD_OK;
}

/* The processes that hold the same rows, and their threads, each solve for a share of them. */
static tenfold_status solve_rows(const factor *b, const factor_problem *p, const shifts *added) {
    SCOPED_POOL(scratch);
    const group *copies = &b->rows.across;
    int64_t first = even_split(b->local.rows, copies->size, copies->rank);
    int64_t count = even_split(b->local.rows, copies->size, copies->rank + 1) - first;
    int shares = (int)max64(1, min64(copies->team->cpu.threads, count * b->local.columns / 4096));
    matrix solved;
    double rank = (double)b->local.columns;
    TRY(work_announce(copies->team, (double)b->rows.length * (1e4 + rank * rank * (200 + rank))));
    TRY(matrix_create(&scratch, b->local.type, b->local.rows, b->local.columns, &solved));
    matrix_copy(matrix_rows(solved, first, count), matrix_rows(b->local, first, count));
    bool failed = false;
#pragma omp parallel for num_threads(shares) reduction(|| : failed)
    for (int share = 0; share < shares; share++) {
        int64_t end = first + even_split(count, shares, share + 1);
        failed = solve_some_rows(solved, p, added, first + even_split(count, shares, share), end) || failed;
    }
    if (failed) return FAILED("out of memory while solving for a factor's rows");
    TRY(group_sum(copies, solved));
    matrix_copy(b->local, solved);
    return TENFOLD_OK;
}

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

static tenfold_status solve_smooth(const factor *b, const factor_problem *p, const shifts *added) {
    int64_t columns = b->local.columns;
    int64_t widest = widest_group(b->rows.length);
    int64_t groups = ceil_div(columns, widest);
    for (int64_t g = 0; g < groups; g++) {
        int64_t first = even_split(columns, groups, g);
        TRY(solve_columns(b, p, added, first, even_split(columns, groups, g + 1) - first));
    }
    return TENFOLD_OK;
}

static tenfold_status solve_linear(const factor *b, const factor_problem *p) {
    SCOPED_POOL(scratch);
    matrix shifted;
    TRY(matrix_clone(&scratch, p->gram, &shifted));
    for (int64_t r = 0; p->ridge && r < shifted.rows; r++)
        matrix_set(shifted, r, r, matrix_get(shifted, r, r) + p->ridge[r]);
    matrix_copy(b->local, p->right->local);
    return factor_solve(b, shifted, p->precision);
}

tenfold_status factor_solve_constrained(const factor *b, const factor_problem *problem) {
    SCOPED_POOL(scratch);
    shifts added;
    TRY(find_shifts(&scratch, problem, &added));
    if (problem->smooth > 0) return solve_smooth(b, problem, &added);
    if (problem->nonneg || problem->l1 > 0 || problem->row_grams) return solve_rows(b, problem, &added);
    return solve_linear(b, problem);
}
