#include "linalg/factorise.h"

#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>

#include "base/sizes.h"
#include "kernels/blas_library.h"

typedef struct eigenproblem {
    matrix a;
    double *values;
    matrix adjoint; /* and the rest: for some_pairs */
    int64_t skipped;
    int *support, *found;
} eigenproblem;

/* As many pairs as `adjoint` has rows, ascending. LAPACK sees the conjugate of `a`, so those rows are the conjugates of
 * its vectors. */
static int some_pairs(const void *arguments, lapack_workspace w) {
    const eigenproblem *p = arguments;
    int n = (int)p->a.rows;
    int highest = n - (int)p->skipped;
    int lowest = highest - (int)p->adjoint.rows + 1;
    if (dtype_is_complex(p->a.type))
        return LAPACKE_zheevr_work(LAPACK_COL_MAJOR, 'V', 'I', 'L', n, p->a.data, n, 0, 0, lowest, highest, 0, p->found,
                                   p->values, p->adjoint.data, n, p->support, w.numbers, w.number_count, w.reals,
                                   w.real_count, w.integers, w.integer_count);
    return LAPACKE_dsyevr_work(LAPACK_COL_MAJOR, 'V', 'I', 'L', n, p->a.data, n, 0, 0, lowest, highest, 0, p->found,
                               p->values, p->adjoint.data, n, p->support, w.numbers, w.number_count, w.integers,
                               w.integer_count);
}

/* The same for all the pairs, in place. For more than a few this is faster, and clusters do not slow it down. */
static int all_pairs(const void *arguments, lapack_workspace w) {
    const eigenproblem *p = arguments;
    int n = (int)p->a.rows;
    if (dtype_is_complex(p->a.type))
        return LAPACKE_zheevd_work(LAPACK_COL_MAJOR, 'V', 'L', n, p->a.data, n, p->values, w.numbers, w.number_count,
                                   w.reals, w.real_count, w.integers, w.integer_count);
    return LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, 'V', 'L', n, p->a.data, n, p->values, w.numbers, w.number_count,
                               w.integers, w.integer_count);
}

/* Fills in the pairs, unless LAPACK finds fewer than it was asked for, as it may where they end within a cluster. */
static tenfold_status find_pairs(matrix hermitian, int64_t skipped, bool finds_all, double *values, matrix vectors,
                                 bool *is_found) {
    SCOPED_POOL(scratch);
    int64_t n = hermitian.rows;
    int found = 0;
    eigenproblem p = {.skipped = skipped, .found = &found};
    lapack_call call = {"an eigenproblem", finds_all ? all_pairs : some_pairs, &p, .type = hermitian.type};
    TRY(matrix_clone(&scratch, hermitian, &p.a));
    for (int64_t i = 0; i < n; i++) TRY(lapack_check_input(call.job, matrix_columns(matrix_rows(p.a, i, 1), i, n - i)));
    TRY(POOL_NEW(&scratch, n, &p.values));
    if (finds_all) {
        p.adjoint = p.a;
    } else {
        TRY(matrix_create(&scratch, hermitian.type, vectors.columns, n, &p.adjoint));
        TRY(POOL_NEW(&scratch, 2 * n, &p.support));
    }
    TRY(lapack_run(call));
    *is_found = finds_all || found == vectors.columns;
    for (int64_t j = 0; j < vectors.columns; j++) {
        int64_t ascending = p.adjoint.rows - 1 - j - (finds_all ? skipped : 0);
        values[j] = p.values[ascending];
        matrix_assign(matrix_columns(vectors, j, 1), matrix_rows(p.adjoint, ascending, 1), ADJOINT);
    }
    return TENFOLD_OK;
}

tenfold_status matrix_eigen_after(pool *owner, matrix hermitian, int64_t skipped, int64_t count, double *values,
                                  matrix *vectors) {
    enum { TOO_LARGE_FOR_ALL = 32000 }; /* near which the workspace of all_pairs exceeds 32-bit indices */
    int64_t n = hermitian.rows;
    bool finds_all = skipped == 0 && 4 * count > n && n < TOO_LARGE_FOR_ALL;
    bool is_found = count == 0;
    TRY(matrix_create(owner, hermitian.type, n, count, vectors));
    if (!is_found && !finds_all) TRY(find_pairs(hermitian, skipped, false, values, *vectors, &is_found));
    return is_found ? TENFOLD_OK : find_pairs(hermitian, skipped, true, values, *vectors, &is_found);
}

tenfold_status matrix_eigen(pool *owner, matrix hermitian, int64_t count, double *values, matrix *vectors) {
    return matrix_eigen_after(owner, hermitian, 0, count, values, vectors);
}

typedef struct reflections {
    matrix transposed; /* which is the matrix in LAPACK's own order */
    matrix tau;
} reflections;

static int reflect(const void *arguments, lapack_workspace w) {
    const reflections *p = arguments;
    int m = (int)p->transposed.columns;
    int n = (int)p->transposed.rows;
    if (dtype_is_complex(p->tau.type))
        return LAPACKE_zgeqrf_work(LAPACK_COL_MAJOR, m, n, p->transposed.data, m, p->tau.data, w.numbers,
                                   w.number_count);
    return LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, m, n, p->transposed.data, m, p->tau.data, w.numbers, w.number_count);
}

static int expand_reflections(const void *arguments, lapack_workspace w) {
    const reflections *p = arguments;
    int m = (int)p->transposed.columns;
    int k = (int)p->tau.columns;
    if (dtype_is_complex(p->tau.type))
        return LAPACKE_zungqr_work(LAPACK_COL_MAJOR, m, k, k, p->transposed.data, m, p->tau.data, w.numbers,
                                   w.number_count);
    return LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, m, k, k, p->transposed.data, m, p->tau.data, w.numbers,
                               w.number_count);
}

tenfold_status matrix_qr(pool *owner, matrix a, matrix *q, matrix *r) {
    SCOPED_POOL(scratch);
    int64_t k = min64(a.rows, a.columns);
    const char *job = "a QR factorisation";
    reflections p;
    double *signs = NULL;
    if (a.columns > INT_MAX / LAPACK_WIDEST_PANEL)
        return FAILED("%s of %" PRId64 " columns exceeds LAPACK's 32-bit indices", job, a.columns);
    TRY(matrix_create(owner, a.type, k, a.columns, r));
    if (k == 0) return q ? matrix_create(owner, a.type, a.rows, 0, q) : TENFOLD_OK;
    TRY(lapack_check_input(job, a));
    TRY(matrix_convert(&scratch, a, TRANSPOSED, a.type, &p.transposed));
    TRY(matrix_create(&scratch, a.type, 1, k, &p.tau));
    TRY(POOL_NEW(&scratch, k, &signs));
    TRY(lapack_run((lapack_call){job, reflect, &p, .type = a.type}));
    for (int64_t i = 0; i < k; i++) {
        signs[i] = creal(matrix_get(p.transposed, i, i)) < 0 ? -1 : 1;
        for (int64_t j = i; j < a.columns; j++) matrix_set(*r, i, j, signs[i] * matrix_get(p.transposed, j, i));
    }
    if (!q) return TENFOLD_OK;
    TRY(lapack_run((lapack_call){job, expand_reflections, &p, .type = a.type}));
    TRY(matrix_convert(owner, matrix_rows(p.transposed, 0, k), TRANSPOSED, a.type, q));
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
    matrix work;
    if (m == 0) return TENFOLD_OK;
    TRY(matrix_create(&scratch, lower.type, n, strip, &reflectors));
    TRY(matrix_create(&scratch, lower.type, n, strip, &work));
    int info = dtype_is_complex(lower.type)
                   ? LAPACKE_ztpqrt_work(LAPACK_COL_MAJOR, m, n, 0, strip, lower.data, (int)lower.stride, columns.data,
                                         (int)columns.stride, reflectors.data, strip, work.data)
                   : LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, m, n, 0, strip, lower.data, (int)lower.stride, columns.data,
                                         (int)columns.stride, reflectors.data, strip, work.data);
    return lapack_status("a QR factorisation", info);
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
