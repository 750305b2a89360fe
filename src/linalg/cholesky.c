#include "linalg/cholesky.h"

#include <float.h>
#include <math.h>

#include "kernels/blas_library.h"

/* The upper triangle in our order is the lower one of the conjugate in LAPACK's, so nothing is copied. */
static bool factorise(matrix a) {
    int n = (int)a.rows;
    if (dtype_is_complex(a.type)) return LAPACKE_zpotrf_work(LAPACK_COL_MAJOR, 'L', n, a.data, (int)a.stride) == 0;
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, a.data, (int)a.stride) == 0;
}

static void divide(enum CBLAS_SIDE side, enum CBLAS_TRANSPOSE op, matrix upper, matrix a) {
    const double complex one = 1;
    if (a.rows == 0 || a.columns == 0) return;
    if (dtype_is_complex(a.type))
        cblas_ztrsm(CblasRowMajor, side, CblasUpper, op, CblasNonUnit, (int)a.rows, (int)a.columns, &one, upper.data,
                    (int)upper.stride, a.data, (int)a.stride);
    else
        cblas_dtrsm(CblasRowMajor, side, CblasUpper, op, CblasNonUnit, (int)a.rows, (int)a.columns, 1, upper.data,
                    (int)upper.stride, a.data, (int)a.stride);
}

void matrix_divide_by_upper(matrix a, matrix upper) {
    divide(CblasRight, CblasNoTrans, upper, a);
}

void matrix_divide_gram(matrix gram, matrix upper) {
    divide(CblasLeft, CblasConjTrans, upper, gram);
    divide(CblasRight, CblasNoTrans, upper, gram);
}

tenfold_status matrix_cholesky(matrix gram, matrix upper, double *inflation) {
    SCOPED_POOL(scratch);
    matrix inverse;
    bool is_in_range = true;
    TRY(matrix_create(&scratch, gram.type, gram.rows, gram.rows, &inverse));
    matrix_copy(upper, gram);
    for (int64_t i = 0; i < gram.rows; i++) {
        double squares = creal(matrix_get(gram, i, i));
        is_in_range &= squares > DBL_MIN / DBL_EPSILON && isfinite(squares);
        matrix_set(inverse, i, i, sqrt(squares));
        matrix_zero(matrix_columns(matrix_rows(upper, i, 1), 0, i));
    }
    *inflation = gram.rows == 0 || (is_in_range && factorise(upper)) ? 1 : INFINITY;
    if (isinf(*inflation)) return TENFOLD_OK;
    matrix_divide_by_upper(inverse, upper);
    for (int64_t i = 0; i < gram.rows; i++) {
        double squares = matrix_squares(matrix_rows(inverse, i, 1));
        *inflation = isnan(squares) ? INFINITY : fmax(*inflation, squares);
    }
    return TENFOLD_OK;
}
