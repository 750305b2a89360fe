#include "linalg/factorise.h"

#include <float.h>
#include <lapacke.h>
#include <math.h>

#include "base/sizes.h"

enum { ROWS = LAPACK_ROW_MAJOR };

tenfold_status lapack_status(const char *job, int info) {
    if (info == 0) return TENFOLD_OK;
    if (info == LAPACK_WORK_MEMORY_ERROR || info == LAPACK_TRANSPOSE_MEMORY_ERROR)
        return FAILED("out of memory in %s", job);
    return FAILED("%s broke down (LAPACK's info is %d)", job, info);
}

/* The pairs from the `first` smallest on, ascending. LAPACK sees the conjugate of `a`, so the rows of `adjoint` are the
 * conjugates of its vectors. */
static int eigen_from(matrix a, int64_t first, double *values, matrix adjoint, int *support) {
    int n = (int)a.rows;
    int lowest = (int)first + 1;
    int found = 0;
    if (dtype_is_complex(a.type))
        return LAPACKE_zheevr(LAPACK_COL_MAJOR, 'V', 'I', 'L', n, a.data, n, 0, 0, lowest, n, 0, &found, values,
                              adjoint.data, n, support);
    return LAPACKE_dsyevr(LAPACK_COL_MAJOR, 'V', 'I', 'L', n, a.data, n, 0, 0, lowest, n, 0, &found, values,
                          adjoint.data, n, support);
}

/* The same for all the pairs, in place. For more than a few this is faster, and clusters do not slow it down. */
static int eigen_all(matrix a, double *values) {
    int n = (int)a.rows;
    if (dtype_is_complex(a.type)) return LAPACKE_zheevd(LAPACK_COL_MAJOR, 'V', 'L', n, a.data, n, values);
    return LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', n, a.data, n, values);
}

tenfold_status matrix_eigen(pool *owner, matrix hermitian, int64_t count, double *values, matrix *vectors) {
    SCOPED_POOL(scratch);
    int64_t n = hermitian.rows;
    matrix work;
    matrix ascending;
    double *spectrum = NULL;
    int *support = NULL;
    TRY(matrix_create(owner, hermitian.type, n, count, vectors));
    if (count == 0) return TENFOLD_OK;
    TRY(matrix_clone(&scratch, hermitian, &work));
    TRY(POOL_NEW(&scratch, n, &spectrum));
    if (4 * count > n && n < 32000) { /* beyond which its workspace exceeds 32-bit indices */
        TRY(lapack_status("an eigenproblem", eigen_all(work, spectrum)));
        ascending = matrix_rows(work, n - count, count);
        spectrum += n - count;
    } else {
        TRY(matrix_create(&scratch, hermitian.type, count, n, &ascending));
        TRY(POOL_NEW(&scratch, 2 * n, &support));
        TRY(lapack_status("an eigenproblem", eigen_from(work, n - count, spectrum, ascending, support)));
    }
    for (int64_t j = 0; j < count; j++) {
        values[j] = spectrum[count - 1 - j];
        matrix_assign(matrix_columns(*vectors, j, 1), matrix_rows(ascending, count - 1 - j, 1), ADJOINT);
    }
    return TENFOLD_OK;
}

/* These two take the transpose of their matrix, which is that matrix in LAPACK's own order. */
static int reflect(matrix transposed, void *tau) {
    int m = (int)transposed.columns;
    int n = (int)transposed.rows;
    if (dtype_is_complex(transposed.type)) return LAPACKE_zgeqrf(LAPACK_COL_MAJOR, m, n, transposed.data, m, tau);
    return LAPACKE_dgeqrf(LAPACK_COL_MAJOR, m, n, transposed.data, m, tau);
}

static int expand_reflections(matrix transposed, const void *tau) {
    int m = (int)transposed.columns;
    int k = (int)transposed.rows;
    if (dtype_is_complex(transposed.type)) return LAPACKE_zungqr(LAPACK_COL_MAJOR, m, k, k, transposed.data, m, tau);
    return LAPACKE_dorgqr(LAPACK_COL_MAJOR, m, k, k, transposed.data, m, tau);
}

tenfold_status matrix_qr(pool *owner, matrix a, matrix *q, matrix *r) {
    SCOPED_POOL(scratch);
    int64_t k = min64(a.rows, a.columns);
    matrix work;
    matrix tau;
    double *signs = NULL;
    TRY(matrix_create(owner, a.type, k, a.columns, r));
    if (k == 0) return q ? matrix_create(owner, a.type, a.rows, 0, q) : TENFOLD_OK;
    TRY(matrix_convert(&scratch, a, TRANSPOSED, a.type, &work));
    TRY(matrix_create(&scratch, a.type, 1, k, &tau));
    TRY(POOL_NEW(&scratch, k, &signs));
    TRY(lapack_status("a QR factorisation", reflect(work, tau.data)));
    for (int64_t i = 0; i < k; i++) {
        signs[i] = creal(matrix_get(work, i, i)) < 0 ? -1 : 1;
        for (int64_t j = i; j < a.columns; j++) matrix_set(*r, i, j, signs[i] * matrix_get(work, j, i));
    }
    if (!q) return TENFOLD_OK;
    TRY(lapack_status("a QR factorisation", expand_reflections(matrix_rows(work, 0, k), tau.data)));
    TRY(matrix_convert(owner, matrix_rows(work, 0, k), TRANSPOSED, a.type, q));
    matrix_scale_columns(*q, signs);
    return TENFOLD_OK;
}

/* In LAPACK's order this is the QR factorisation of an upper triangle with rows below it. */
tenfold_status matrix_absorb_columns(matrix lower, matrix columns) {
    SCOPED_POOL(scratch);
    int m = (int)columns.columns;
    int n = (int)lower.rows;
    int strip = (int)min64(n, 16);
    matrix reflectors;
    if (m == 0) return TENFOLD_OK;
    TRY(matrix_create(&scratch, lower.type, 2 * (int64_t)n, strip, &reflectors));
    void *work = matrix_at(reflectors, n, 0);
    int info = dtype_is_complex(lower.type)
                   ? LAPACKE_ztpqrt_work(LAPACK_COL_MAJOR, m, n, 0, strip, lower.data, (int)lower.stride, columns.data,
                                         (int)columns.stride, reflectors.data, strip, work)
                   : LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, m, n, 0, strip, lower.data, (int)lower.stride, columns.data,
                                         (int)columns.stride, reflectors.data, strip, work);
    return lapack_status("a QR factorisation", info);
}

static int singular_values(matrix a, matrix u, double *values, matrix v_adjoint) {
    int m = (int)a.rows;
    int n = (int)a.columns;
    int k = (int)u.columns;
    if (dtype_is_complex(a.type))
        return LAPACKE_zgesdd(ROWS, 'S', m, n, a.data, n, values, u.data, k, v_adjoint.data, n);
    return LAPACKE_dgesdd(ROWS, 'S', m, n, a.data, n, values, u.data, k, v_adjoint.data, n);
}

tenfold_status matrix_svd(pool *owner, matrix a, matrix *u, double **values, matrix *v_adjoint) {
    SCOPED_POOL(scratch);
    int64_t k = min64(a.rows, a.columns);
    matrix work;
    TRY(matrix_create(owner, a.type, a.rows, k, u));
    TRY(matrix_create(owner, a.type, k, a.columns, v_adjoint));
    TRY(POOL_NEW(owner, k, values));
    if (k == 0) return TENFOLD_OK;
    TRY(matrix_clone(&scratch, a, &work));
    return lapack_status("a singular value decomposition", singular_values(work, *u, *values, *v_adjoint));
}

/* LAPACK sees the transpose, whose right vectors as rows are our left ones as columns. */
tenfold_status matrix_svd_in_place(pool *owner, matrix square, double *values, matrix *u) {
    int n = (int)square.rows;
    int stride = (int)square.stride;
    char job = u ? 'O' : 'N';
    if (u) TRY(matrix_create(owner, square.type, n, n, u));
    void *vectors = u ? u->data : NULL;
    int info = dtype_is_complex(square.type)
                   ? LAPACKE_zgesdd(LAPACK_COL_MAJOR, job, n, n, square.data, stride, values, NULL, 1, vectors, n)
                   : LAPACKE_dgesdd(LAPACK_COL_MAJOR, job, n, n, square.data, stride, values, NULL, 1, vectors, n);
    return lapack_status("a singular value decomposition", info);
}

tenfold_status matrix_pseudo_inverse(pool *owner, matrix a, matrix *inverse) {
    SCOPED_POOL(scratch);
    matrix wide;
    matrix u;
    matrix v_adjoint;
    double *values = NULL;
    TRY(matrix_convert(&scratch, a, PLAIN, dtype_wide(a.type), &wide));
    TRY(matrix_svd(&scratch, wide, &u, &values, &v_adjoint));
    double negligible = u.columns ? values[0] * dtype_epsilon(a.type) * (double)max64(a.rows, a.columns) : 0;
    for (int64_t j = 0; j < u.columns; j++) values[j] = values[j] > negligible ? 1 / values[j] : 0;
    matrix_scale_columns(u, values);
    return matrix_product(owner, v_adjoint, ADJOINT, u, ADJOINT, inverse);
}

/* Overwrites `root` with R⁻¹, where V = RᴴR. `trusted` says whether V's condition is below 1 / cutoff. */
static tenfold_status cholesky_root(matrix semidefinite, double cutoff, matrix root, bool *trusted) {
    int n = (int)root.rows;
    int stride = (int)root.stride;
    bool is_complex = dtype_is_complex(root.type);
    matrix_copy(root, semidefinite);
    double trace = matrix_trace(root);
    for (int64_t i = 0; i < n; i++) matrix_zero(matrix_columns(matrix_rows(root, i, 1), 0, i));
    /* The upper triangle in our order is the lower one of the conjugate in LAPACK's, so nothing is copied. */
    int info = is_complex ? LAPACKE_zpotrf(LAPACK_COL_MAJOR, 'L', n, root.data, stride)
                          : LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', n, root.data, stride);
    if (info == 0)
        info = is_complex ? LAPACKE_ztrtri(LAPACK_COL_MAJOR, 'L', 'N', n, root.data, stride)
                          : LAPACKE_dtrtri(LAPACK_COL_MAJOR, 'L', 'N', n, root.data, stride);
    *trusted = info == 0 && trace * matrix_squares(root) * cutoff < 1; /* tr V tr V⁻¹ bounds the condition */
    return lapack_status("a Cholesky factorisation", info < 0 ? info : 0);
}

tenfold_status matrix_inverse_root(matrix semidefinite, double precision, matrix root) {
    /* A direction of eigenvalue μ carries a signal of √μ and an error of precision / μ. */
    double cutoff = fmax(4 * DBL_EPSILON * (double)root.rows, pow(precision, 1.5));
    bool trusted = false;
    TRY(cholesky_root(semidefinite, cutoff, root, &trusted));
    if (trusted) return TENFOLD_OK;

    SCOPED_POOL(scratch);
    matrix vectors;
    double *values = NULL;
    TRY(POOL_NEW(&scratch, root.rows, &values));
    TRY(matrix_eigen(&scratch, semidefinite, root.rows, values, &vectors));
    double negligible = fmax(cutoff * values[0], DBL_MIN);
    for (int64_t j = 0; j < root.rows; j++) values[j] = values[j] > negligible ? 1 / sqrt(values[j]) : 0;
    matrix_scale_columns(vectors, values);
    matrix_copy(root, vectors);
    return TENFOLD_OK;
}
