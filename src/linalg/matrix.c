#include "linalg/matrix.h"

#include <string.h>

#include "base/sizes.h"
#include "kernels/elements.h"
#include "kernels/thin.h"

tenfold_status matrix_create(pool *owner, tenfold_dtype type, int64_t rows, int64_t columns, matrix *result) {
    *result = matrix_over(type, rows, columns, NULL);
    return pool_zeroed(owner, size_times(rows, columns), dtype_bytes(type), &result->data);
}

static int64_t rows_of(matrix a, transpose op) {
    return op == PLAIN ? a.rows : a.columns;
}

static int64_t columns_of(matrix a, transpose op) {
    return op == PLAIN ? a.columns : a.rows;
}

tenfold_status matrix_convert(pool *owner, matrix a, transpose op, tenfold_dtype type, matrix *result) {
    TRY(matrix_create(owner, type, rows_of(a, op), columns_of(a, op), result));
    matrix_assign(*result, a, op);
    return TENFOLD_OK;
}

tenfold_status matrix_clone(pool *owner, matrix a, matrix *result) {
    return matrix_convert(owner, a, PLAIN, a.type, result);
}

tenfold_status matrix_product(pool *owner, matrix a, transpose a_op, matrix b, transpose b_op, matrix *result) {
    TRY(matrix_create(owner, a.type, rows_of(a, a_op), columns_of(b, b_op), result));
    matrix_multiply(1, a, a_op, b, b_op, 0, *result);
    return TENFOLD_OK;
}

/* Views two dense matrices as one long row each, so that a loop over their rows makes a single call. */
static void flatten(matrix *a, matrix *b) {
    if (a->stride != a->columns || b->stride != b->columns) return;
    int64_t count = a->rows * a->columns;
    *a = matrix_over(a->type, 1, count, a->data);
    *b = matrix_over(b->type, 1, count, b->data);
}

void matrix_copy(matrix to, matrix from) {
    flatten(&to, &from);
    for (int64_t i = 0; i < to.rows; i++)
        elements(to.type)->convert(to.columns, matrix_at(to, i, 0), 1, from.type, matrix_at(from, i, 0), 1);
}

void matrix_assign(matrix to, matrix from, transpose op) {
    enum { STRIP = 256 }; /* rows of `from` that stay in cache while their columns are read */
    if (op == PLAIN) {
        matrix_copy(to, from);
        return;
    }
    for (int64_t j = 0; j < to.columns; j += STRIP)
        for (int64_t i = 0; i < to.rows; i++)
            elements(to.type)->convert(min64(STRIP, to.columns - j), matrix_at(to, i, j), 1, from.type,
                                       matrix_at(from, j, i), from.stride);
    if (op == ADJOINT) matrix_conjugate(to);
}

void matrix_zero(matrix a) {
    matrix same = a;
    flatten(&a, &same);
    for (int64_t i = 0; i < a.rows; i++) memset(matrix_at(a, i, 0), 0, (size_t)(a.columns * dtype_bytes(a.type)));
}

static strided strided_of(matrix a, transpose op) {
    return op == PLAIN ? (strided){a.data, a.stride, 1} : (strided){a.data, 1, a.stride};
}

/* A transposed operand with long rows would be read across its cache lines. */
static bool is_thin_product(matrix a, transpose a_op, matrix c) {
    enum { SMALL_OPERAND = 1 << 15 };
    return c.type == TENFOLD_FLOAT64 && c.columns <= MOST_THIN_COLUMNS && thin_loops_of(NULL)->beats_blas &&
           (a.stride <= 2 * MOST_THIN_COLUMNS || (a_op == PLAIN && a.rows * a.columns <= SMALL_OPERAND));
}

void matrix_multiply(double alpha, matrix a, transpose a_op, matrix b, transpose b_op, double beta, matrix c) {
    int64_t depth = columns_of(a, a_op);
    if (c.rows == 0 || c.columns == 0) return;
    if (depth > 0 && is_thin_product(a, a_op, c))
        thin_loops_of(NULL)->multiply(&(thin_product){c.rows, depth, c.columns, alpha, beta, strided_of(a, a_op),
                                                      strided_of(b, b_op), c.data, c.stride});
    else if (depth > 0)
        blas_gemm(c.type, a_op, b_op, c.rows, c.columns, depth, alpha, a.data, a.stride, b.data, b.stride, beta, c.data,
                  c.stride);
    else if (beta == 0)
        matrix_zero(c);
    else
        matrix_scale(c, beta);
}

/* BLAS may add up a small product in one chain, even across calls. Its error then grows with the rows, where those are
 * alike. So such a product is made in strips, each summed apart. */
void matrix_cross(matrix left, matrix right, matrix product) {
    enum { STRIP = 512, SMALL_PRODUCT = 1024 };
    _Alignas(64) double complex numbers[SMALL_PRODUCT];
    numbers[0] = 0; /* GCC takes matrix_over for a reader of them */
    matrix term = matrix_over(product.type, product.rows, product.columns, numbers);
    int64_t strip = product.rows * product.columns <= SMALL_PRODUCT ? STRIP : max64(1, left.rows);
    for (int64_t first = 0; first == 0 || first < left.rows; first += strip) {
        int64_t count = min64(strip, left.rows - first);
        matrix_multiply(1, matrix_rows(left, first, count), ADJOINT, matrix_rows(right, first, count), PLAIN, 0,
                        first == 0 ? product : term);
        if (first > 0) matrix_axpby(1, term, 1, product);
    }
}

void matrix_gram(matrix a, transpose op, matrix gram) {
    if (a.rows == 0 || a.columns == 0)
        matrix_zero(gram);
    else
        blas_herk(gram.type, op, gram.rows, columns_of(a, op), a.data, a.stride, 0, gram.data, gram.stride);
}

void matrix_axpby(double alpha, matrix x, double beta, matrix y) {
    flatten(&x, &y);
    for (int64_t i = 0; i < y.rows; i++)
        elements(y.type)->axpby(y.columns, alpha, matrix_at(x, i, 0), beta, matrix_at(y, i, 0));
}

void matrix_scale(matrix a, double factor) {
    matrix_axpby(factor, a, 0, a);
}

void matrix_hadamard(matrix a, matrix b) {
    flatten(&a, &b);
    for (int64_t i = 0; i < a.rows; i++)
        elements(a.type)->multiply(a.columns, matrix_at(a, i, 0), matrix_at(b, i, 0), matrix_at(a, i, 0));
}

void matrix_add_hadamard(matrix sum, matrix a, matrix b) {
    elements(a.type)->add_products(a.rows * a.columns, a.data, b.data, sum.data);
}

void matrix_multiply_rows(matrix a, matrix row) {
    for (int64_t i = 0; i < a.rows; i++) matrix_hadamard(matrix_rows(a, i, 1), row);
}

void matrix_conjugate(matrix a) {
    for (int64_t i = 0; dtype_is_complex(a.type) && i < a.rows; i++)
        elements(a.type)->conjugate(a.columns, matrix_at(a, i, 0));
}

double complex matrix_inner(matrix a, matrix b) {
    double complex sum = 0;
    flatten(&a, &b);
    for (int64_t i = 0; i < a.rows; i++)
        sum += elements(a.type)->inner(a.columns, matrix_at(a, i, 0), matrix_at(b, i, 0));
    return sum;
}

double matrix_squares(matrix a) {
    double sum = 0;
    matrix same = a;
    flatten(&a, &same);
    for (int64_t i = 0; i < a.rows; i++) sum += elements(a.type)->squares(a.columns, matrix_at(a, i, 0));
    return sum;
}

void matrix_khatri_rao(int count, const matrix *parts, matrix product) {
    if (product.rows == 0) return;
    matrix_fill(matrix_rows(product, 0, 1), 1);
    int64_t done = 1;
    for (int k = 0; k < count; done *= parts[k++].rows)
        /* Backwards, so that each row is spread out before it is overwritten. */
        for (int64_t i = done - 1; i >= 0; i--)
            for (int64_t j = parts[k].rows - 1; j >= 0; j--)
                elements(product.type)
                    ->multiply(product.columns, matrix_at(product, i, 0), matrix_at(parts[k], j, 0),
                               matrix_at(product, i * parts[k].rows + j, 0));
}

void matrix_kronecker(matrix a, matrix b, matrix product) {
    for (int64_t row = 0; row < product.rows; row++)
        for (int64_t j = 0; j < a.columns; j++) {
            void *run = matrix_at(product, row, j * b.columns);
            elements(a.type)->convert(b.columns, run, 1, a.type, matrix_at(a, row / b.rows, j), 0);
            elements(a.type)->multiply(b.columns, run, matrix_at(b, row % b.rows, 0), run);
        }
}

void matrix_fill(matrix a, double value) {
    for (int64_t i = 0; i < a.rows; i++)
        elements(a.type)->convert(a.columns, matrix_at(a, i, 0), 1, TENFOLD_FLOAT64, &value, 0);
}

void matrix_add_to_diagonal(matrix a, double value) {
    for (int64_t i = 0; i < min64(a.rows, a.columns); i++) *(double *)matrix_at(a, i, i) += value;
}

double matrix_trace(matrix square) {
    double trace = 0;
    for (int64_t i = 0; i < square.rows; i++) trace += creal(matrix_get(square, i, i));
    return trace;
}

void matrix_mirror_upper(matrix square) {
    enum { STRIP = 8 }; /* rows that one cache line of the upper triangle feeds */
    for (int64_t first = 0; first < square.rows; first += STRIP)
        for (int64_t j = 0; j < min64(first + STRIP, square.rows); j++)
            for (int64_t i = max64(first, j + 1); i < min64(first + STRIP, square.rows); i++)
                matrix_set(square, i, j, conj(matrix_get(square, j, i)));
}

void matrix_scale_columns(matrix a, const double *factors) {
    if (!dtype_is_complex(a.type)) thin_loops_of(NULL)->scale_columns(a.rows, a.columns, a.data, a.stride, factors);
    for (int64_t i = 0; dtype_is_complex(a.type) && i < a.rows; i++) {
        double *row = matrix_at(a, i, 0);
        for (int64_t j = 0; j < 2 * a.columns; j++) row[j] *= factors[j / 2];
    }
}

void matrix_add_column_products(matrix a, matrix b, double *sums) {
    if (!dtype_is_complex(a.type))
        thin_loops_of(NULL)->add_column_products(a.rows, a.columns, strided_of(a, PLAIN), strided_of(b, PLAIN), sums);
    for (int64_t i = 0; dtype_is_complex(a.type) && i < a.rows; i++) {
        const double *x = matrix_at(a, i, 0);
        const double *y = matrix_at(b, i, 0);
        for (int64_t j = 0; j < 2 * a.columns; j++) sums[j / 2] += x[j] * y[j];
    }
}

void matrix_select_columns(matrix to, matrix from, const int64_t *order) {
    for (int64_t i = 0; i < to.rows; i++)
        for (int64_t j = 0; j < to.columns; j++) matrix_set(to, i, j, matrix_get(from, i, order[j]));
}

void matrix_randomise(matrix a, random_key key, int64_t first_row) {
    int64_t row_length = a.columns * dtype_parts(a.type);
    for (int64_t i = 0; i < a.rows; i++)
        random_normals(key, (first_row + i) * row_length, row_length, matrix_at(a, i, 0));
}
