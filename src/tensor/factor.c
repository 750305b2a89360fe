#include "tensor/factor.h"

#include <math.h>

#include "dist/alike.h"
#include "dist/collectives.h"
#include "dist/exchange.h"
#include "linalg/factorise.h"

static team *team_of(const factor *a) {
    return a->rows.along.team;
}

tenfold_status factor_create(pool *owner, const split *rows, tenfold_dtype type, int64_t columns, factor *result) {
    result->rows = *rows;
    return matrix_create(owner, dtype_wide(type), split_count(rows), columns, &result->local);
}

tenfold_status factor_clone(pool *owner, const factor *a, factor *result) {
    result->rows = a->rows;
    return matrix_clone(owner, a->local, &result->local);
}

factor factor_columns(const factor *a, int64_t first, int64_t count) {
    return (factor){a->rows, matrix_columns(a->local, first, count)};
}

void factor_randomise(const factor *a, random_key key) {
    matrix_randomise(a->local, key, split_start(&a->rows));
}

term_factors term_factors_of(const factor *factors, int order, int64_t terms, const int64_t *ranks) {
    term_factors result = {.terms = terms, .ranks = ranks};
    for (int n = 0; n < order; n++) result.of_mode[n] = factors[n].local;
    return result;
}

matrix factor_share(const factor *a) {
    return matrix_rows(a->local, 0, split_is_primary(&a->rows) ? a->local.rows : 0);
}

matrix factor_portion(const factor *a) {
    return matrix_part(a->local, a->rows.across.size, a->rows.across.rank);
}

int64_t factor_portion_start(const factor *a) {
    return even_split(a->local.rows, a->rows.across.size, a->rows.across.rank);
}

summand factor_cross_part(const factor *a, const factor *b, matrix product) {
    matrix_cross(factor_portion(a), factor_portion(b), product);
    return (summand){product, a == b};
}

tenfold_status factor_of_matrix(pool *owner, const split *rows, matrix whole, factor *result) {
    TRY(factor_create(owner, rows, whole.type, whole.columns, result));
    matrix_copy(result->local, matrix_rows(whole, split_start(rows), split_count(rows)));
    return TENFOLD_OK;
}

tenfold_status factor_gather(pool *owner, const factor *a, matrix *whole) {
    TRY(matrix_create(owner, a->local.type, a->rows.length, a->local.columns, whole));
    block held = block_of_matrix(a->local, split_start(&a->rows));
    block wanted = block_of_matrix(*whole, 0);
    return exchange(&a->rows.along, &held, &wanted);
}

tenfold_status factor_select(const factor *to, const factor *from, const pick *rows) {
    selection s = selection_of_all(2, (int64_t[]){from->rows.length, from->local.columns});
    block held = block_of_matrix(from->local, split_start(&from->rows));
    block wanted = block_of_matrix(to->local, split_start(&to->rows));
    if (rows) s.picks[0] = (pick){0, rows->indices, rows->list};
    return exchange_selected(&from->rows.along, &held, &s, &wanted);
}

tenfold_status factor_sum_copies(const factor *a) {
    return group_sum_rows(&a->rows.across, a->rows.length, a->local);
}

tenfold_status factor_sum_portion(const factor *a) {
    enum { LEAST_COPIES = 3 }; /* two exchange their terms in a single step anyway */
    SCOPED_POOL(scratch);
    const group *copies = &a->rows.across;
    int64_t rows = ceil_div(split_largest_count(&a->rows), copies->size);
    int64_t count = rows * a->local.columns;
    matrix padded;
    matrix own;
    if (copies->size < LEAST_COPIES) return factor_sum_copies(a);
    TRY(matrix_create(&scratch, a->local.type, copies->size * rows, a->local.columns, &padded));
    TRY(matrix_create(&scratch, a->local.type, rows, a->local.columns, &own));
    for (int p = 0; p < copies->size; p++) {
        matrix portion = matrix_part(a->local, copies->size, p);
        matrix_copy(matrix_rows(padded, p * rows, portion.rows), portion);
    }
    TRY(group_scatter_sum(copies, 1, matrix_over(own.type, 1, copies->size * count, padded.data),
                          matrix_over(own.type, 1, count, own.data)));
    matrix_copy(factor_portion(a), matrix_rows(own, 0, factor_portion(a).rows));
    return TENFOLD_OK;
}

tenfold_status factor_synchronise(const factor *a) {
    SCOPED_POOL(scratch);
    matrix dense = a->local;
    if (a->rows.across.size == 1) return TENFOLD_OK;
    if (dense.stride != dense.columns) TRY(matrix_clone(&scratch, a->local, &dense));
    TRY(group_share_rows(&a->rows.across, a->rows.length, dense));
    if (dense.data != a->local.data) matrix_copy(a->local, dense);
    return TENFOLD_OK;
}

tenfold_status factor_unify(const factor *a) {
    return team_of(a)->rounding == ALIKE ? TENFOLD_OK : factor_synchronise(a);
}

tenfold_status factor_cross(const factor *a, const factor *b, matrix product) {
    summand part = factor_cross_part(a, b, product);
    return team_sum(team_of(a), 1, &part);
}

/* sums[j] = Σᵢ |a[i, j] / units[j]|², or with no units the largest real or imaginary part of column j. */
static void measure_columns(matrix a, const double *units, double *sums) {
    int64_t shift = dtype_parts(a.type) - 1;
    for (int64_t j = 0; j < a.columns; j++) sums[j] = 0;
    for (int64_t i = 0; i < a.rows; i++) {
        const double *row = matrix_at(a, i, 0);
        for (int64_t k = 0; k < a.columns << shift; k++) {
            double size = units ? row[k] / units[k >> shift] : fabs(row[k]);
            double *sum = &sums[k >> shift];
            *sum = units ? *sum + size * size : (size > *sum ? size : *sum);
        }
    }
}

static tenfold_status norms_in_units(const factor *a, const double *units, double *norms) {
    measure_columns(factor_share(a), units, norms);
    TRY(team_total(team_of(a), a->local.columns, norms));
    for (int64_t j = 0; j < a->local.columns; j++) norms[j] = sqrt(norms[j]) * units[j];
    return TENFOLD_OK;
}

tenfold_status factor_column_norms(const factor *a, double *norms) {
    SCOPED_POOL(scratch);
    int64_t columns = a->local.columns;
    double *units = NULL;
    TRY(POOL_NEW(&scratch, columns, &units));
    for (int64_t j = 0; j < columns; j++) units[j] = 1;
    TRY(norms_in_units(a, units, norms));
    bool in_range = true;
    for (int64_t j = 0; j < columns; j++) in_range &= norms[j] > 1e-140 && norms[j] < 1e140;
    if (in_range) return TENFOLD_OK;

    measure_columns(a->local, NULL, units);
    TRY(group_reduce(&team_of(a)->all, MPI_MAX, columns, units));
    for (int64_t j = 0; j < columns; j++) units[j] = units[j] > 0 ? units[j] : 1;
    return norms_in_units(a, units, norms);
}

tenfold_status factor_normalise(const factor *a, double *norms) {
    SCOPED_POOL(scratch);
    double *inverses = NULL;
    TRY(POOL_NEW(&scratch, a->local.columns, &inverses));
    TRY(factor_column_norms(a, norms));
    for (int64_t j = 0; j < a->local.columns; j++) {
        if (norms[j] < 1e-300) norms[j] = 0; /* its inverse would overflow */
        inverses[j] = norms[j] == 0 ? 0 : 1 / norms[j];
    }
    factor_scale_columns(a, inverses);
    return TENFOLD_OK;
}

tenfold_status factor_leading_phases(const factor *a, matrix phases) {
    const double nearly = 1 - 1e-6; /* entries that tie but for rounding must not make the choice depend on the grid */
    SCOPED_POOL(scratch);
    const group *all = &team_of(a)->all;
    matrix own = factor_share(a);
    int64_t offset = split_start(&a->rows);
    double *largest = NULL;
    double *leader = NULL;
    TRY(POOL_NEW(&scratch, own.columns, &largest));
    TRY(POOL_NEW(&scratch, own.columns, &leader));
    for (int64_t i = 0; i < own.rows; i++)
        for (int64_t j = 0; j < own.columns; j++) largest[j] = fmax(largest[j], cabs(matrix_get(own, i, j)));
    TRY(group_reduce(all, MPI_MAX, own.columns, largest));
    for (int64_t j = 0; j < own.columns; j++) {
        int64_t i = 0;
        while (i < own.rows && cabs(matrix_get(own, i, j)) < nearly * largest[j]) i++;
        leader[j] = i < own.rows ? (double)(offset + i) : (double)a->rows.length;
    }
    TRY(group_reduce(all, MPI_MIN, own.columns, leader));
    for (int64_t j = 0; j < own.columns; j++) {
        int64_t i = (int64_t)leader[j] - offset;
        double complex value = i >= 0 && i < own.rows ? matrix_get(own, i, j) : 0;
        matrix_set(phases, 0, j, i < 0 || i >= own.rows ? 0 : (value == 0 ? 1 : value / cabs(value)));
    }
    return group_sum(all, phases);
}

int factor_threads(const factor *a) {
    enum { NUMBERS_FOR_A_THREAD = 1 << 13 }; /* which repay waking it */
    return (int)max64(1, min64(team_of(a)->cpu.threads, a->local.rows * a->local.columns / NUMBERS_FOR_A_THREAD));
}

/* In strips that stay in the cache between the two products, and that are the same on any number of threads. */
tenfold_status factor_solve_by_root(const factor *a, const factor *right, matrix root) {
    enum { LEAST_STRIP_ROWS = 128, STRIP_NUMBERS = 8192 };
    SCOPED_POOL(scratch);
    int64_t strip = min64(a->local.rows, max64(LEAST_STRIP_ROWS, STRIP_NUMBERS / a->local.columns));
    int threads = factor_threads(a);
    matrix halves;
    TRY(matrix_create(&scratch, root.type, threads * strip, root.columns, &halves));
#pragma omp parallel for num_threads(threads)
    for (int thread = 0; thread < threads; thread++)
        for (int64_t first = thread * strip; first < a->local.rows; first += threads * strip) {
            matrix half = matrix_rows(halves, thread * strip, min64(strip, a->local.rows - first));
            matrix_multiply(1, matrix_rows(right->local, first, half.rows), PLAIN, root, PLAIN, 0, half);
            matrix_multiply(1, half, PLAIN, root, ADJOINT, 0, matrix_rows(a->local, first, half.rows));
        }
    return TENFOLD_OK;
}

/* An explicit V† saves one of the two products, but leaves a residual that grows with V's condition. So the mean of
 * V's eigenvalues times that of their inverses must be small, and the rows for each column must repay forming it. */
enum { HARMLESS_SPREAD = 100, LONG_FACTOR = 8 };

static tenfold_status multiply_by_inverse(const factor *a, const factor *right, matrix root) {
    SCOPED_POOL(scratch);
    int threads = factor_threads(a);
    matrix inverse;
    TRY(matrix_product(&scratch, root, PLAIN, root, ADJOINT, &inverse));
#pragma omp parallel for num_threads(threads)
    for (int thread = 0; thread < threads; thread++)
        matrix_multiply(1, matrix_part(right->local, threads, thread), PLAIN, inverse, PLAIN, 0,
                        matrix_part(a->local, threads, thread));
    return TENFOLD_OK;
}

tenfold_status factor_solve(const factor *a, const factor *right, matrix semidefinite, double precision) {
    SCOPED_POOL(scratch);
    matrix root;
    TRY(matrix_create(&scratch, semidefinite.type, semidefinite.rows, semidefinite.rows, &root));
    TRY(matrix_inverse_root(semidefinite, precision, root));
    TRY(team_unify_matrix(team_of(a), root));
    bool is_benign =
        matrix_trace(semidefinite) * matrix_squares(root) < HARMLESS_SPREAD * (double)(root.rows * root.rows);
    if (!is_benign || a->local.rows < LONG_FACTOR * root.rows || a->local.data == right->local.data)
        return factor_solve_by_root(a, right, root);
    return multiply_by_inverse(a, right, root);
}

void factor_assign(const factor *to, const factor *from) {
    int threads = factor_threads(to);
#pragma omp parallel for num_threads(threads) if (threads > 1)
    for (int thread = 0; thread < threads; thread++) {
        matrix own = matrix_part(to->local, threads, thread);
        if (from) matrix_copy(own, matrix_part(from->local, threads, thread));
        if (!from) matrix_zero(own);
    }
}

void factor_scale_columns(const factor *a, const double *by) {
    int threads = factor_threads(a);
#pragma omp parallel for num_threads(threads)
    for (int thread = 0; thread < threads; thread++) matrix_scale_columns(matrix_part(a->local, threads, thread), by);
}

tenfold_status factor_roughness(const factor *a, double *roughness) {
    SCOPED_POOL(scratch);
    int64_t start = split_start(&a->rows);
    matrix wider; /* the local rows, and the two that follow them */
    TRY(matrix_create(&scratch, a->local.type, min64(a->local.rows + 2, a->rows.length - start), a->local.columns,
                      &wider));
    block held = block_of_matrix(a->local, start);
    block wanted = block_of_matrix(wider, start);
    TRY(exchange(&a->rows.along, &held, &wanted));
    for (int64_t r = 0; r < wider.columns; r++) roughness[r] = 0;
    for (int64_t i = 0; split_is_primary(&a->rows) && i + 2 < wider.rows; i++)
        for (int64_t r = 0; r < wider.columns; r++) {
            double complex bend =
                matrix_get(wider, i, r) - 2 * matrix_get(wider, i + 1, r) + matrix_get(wider, i + 2, r);
            roughness[r] += creal(bend) * creal(bend) + cimag(bend) * cimag(bend);
        }
    return team_total(a->rows.along.team, wider.columns, roughness);
}
