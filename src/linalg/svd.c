/* The singular value decompositions of factorise.h. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "kernels/blas_library.h"
#include "linalg/factorise.h"

/* The largest of the arrays that ?gesdd documents, with the copy of the matrix that it takes if it is offered room. */
int64_t svd_workspace(tenfold_dtype type, int64_t rows, int64_t columns) {
    double k = (double)min64(rows, columns);
    double longer = (double)max64(rows, columns);
    double halves = dtype_is_complex(type) ? fmax(5 * k, 2 * longer + 2 * k) * k : (3 * k + longer) * k;
    return (int64_t)fmin(fmax(halves, (longer + k) * LAPACK_WIDEST_PANEL) + 7 * k, 0x1p62);
}

/* LAPACK sees the transpose of `a`, and overwrites it. Its left vectors as columns are then the rows of v_adjoint, and
 * its right ones as rows the columns of u. Both are dense. Either may be NULL if `a` is square, but not `u` alone. */
typedef struct svd {
    matrix a;
    void *u;
    double *values;
    void *v_adjoint;
} svd;

static int divide_and_conquer(const void *arguments, lapack_workspace w) {
    const svd *p = arguments;
    int m = (int)p->a.columns;
    int n = (int)p->a.rows;
    int k = (int)min64(m, n);
    int stride = (int)p->a.stride;
    char job = p->v_adjoint ? 'S' : p->u ? 'O' : 'N';
    if (dtype_is_complex(p->a.type))
        return LAPACKE_zgesdd_work(LAPACK_COL_MAJOR, job, m, n, p->a.data, stride, p->values, p->v_adjoint, m, p->u, k,
                                   w.numbers, w.number_count, w.reals, w.integers);
    return LAPACKE_dgesdd_work(LAPACK_COL_MAJOR, job, m, n, p->a.data, stride, p->values, p->v_adjoint, m, p->u, k,
                               w.numbers, w.number_count, w.integers);
}

/* For a square matrix. Several times slower, but with a workspace that grows only as n. */
static int rotate(const void *arguments, lapack_workspace w) {
    const svd *p = arguments;
    int n = (int)p->a.rows;
    int stride = (int)p->a.stride;
    char job = p->v_adjoint ? 'S' : 'N';
    if (dtype_is_complex(p->a.type))
        return LAPACKE_zgesvd_work(LAPACK_COL_MAJOR, job, 'S', n, n, p->a.data, stride, p->values, p->v_adjoint, n,
                                   p->u, n, w.numbers, w.number_count, w.reals);
    return LAPACKE_dgesvd_work(LAPACK_COL_MAJOR, job, 'S', n, n, p->a.data, stride, p->values, p->v_adjoint, n, p->u, n,
                               w.numbers, w.number_count);
}

/* For the values alone, the fast way's workspace grows only as n too. */
static tenfold_status decompose(int64_t limit, svd p) {
    int64_t k = min64(p.a.rows, p.a.columns);
    int64_t longer = max64(p.a.rows, p.a.columns);
    bool is_fast = !p.u || svd_workspace(p.a.type, p.a.rows, p.a.columns) <= limit;
    lapack_call call = {"a singular value decomposition", is_fast ? divide_and_conquer : rotate, &p, p.a.type,
                        .integers = 8 * k};
    if (dtype_is_complex(p.a.type)) call.reals = 7 * k + (is_fast && p.u ? k * max64(5 * k, 2 * longer + 2 * k) : 0);
    TRY(lapack_check_input(call.job, p.a));
    return lapack_run(call);
}

/* With a = q r, or its adjoint so if it is wide, only the square r is left to decompose. */
static tenfold_status svd_by_qr(int64_t limit, matrix a, matrix u, double *values, matrix v_adjoint) {
    SCOPED_POOL(scratch);
    bool is_tall = a.rows > a.columns;
    matrix q;
    matrix r;
    matrix left;
    matrix right_adjoint;
    double *found = NULL;
    if (!is_tall) TRY(matrix_convert(&scratch, a, ADJOINT, a.type, &a));
    TRY(matrix_qr(&scratch, a, &q, &r));
    TRY(matrix_svd_within(limit, &scratch, r, &left, &found, &right_adjoint));
    memcpy(values, found, (size_t)r.rows * sizeof *values);
    if (is_tall) {
        matrix_multiply(1, q, PLAIN, left, PLAIN, 0, u);
        matrix_copy(v_adjoint, right_adjoint);
    } else {
        matrix_assign(u, right_adjoint, ADJOINT);
        matrix_multiply(1, left, ADJOINT, q, ADJOINT, 0, v_adjoint);
    }
    return TENFOLD_OK;
}

tenfold_status matrix_svd_within(int64_t limit, pool *owner, matrix a, matrix *u, double **values, matrix *v_adjoint) {
    SCOPED_POOL(scratch);
    int64_t k = min64(a.rows, a.columns);
    TRY(matrix_create(owner, a.type, a.rows, k, u));
    TRY(matrix_create(owner, a.type, k, a.columns, v_adjoint));
    TRY(POOL_NEW(owner, k, values));
    if (k == 0) return TENFOLD_OK;
    if (a.rows != a.columns && svd_workspace(a.type, a.rows, a.columns) > limit)
        return svd_by_qr(limit, a, *u, *values, *v_adjoint);
    TRY(matrix_clone(&scratch, a, &a));
    return decompose(limit, (svd){a, u->data, *values, v_adjoint->data});
}

tenfold_status matrix_svd(pool *owner, matrix a, matrix *u, double **values, matrix *v_adjoint) {
    return matrix_svd_within(INT_MAX, owner, a, u, values, v_adjoint);
}

tenfold_status matrix_svd_in_place_within(int64_t limit, pool *owner, matrix square, double *values, matrix *u) {
    if (u) TRY(matrix_create(owner, square.type, square.rows, square.rows, u));
    return decompose(limit, (svd){square, u ? u->data : NULL, values, NULL});
}

tenfold_status matrix_svd_in_place(pool *owner, matrix square, double *values, matrix *u) {
    return matrix_svd_in_place_within(INT_MAX, owner, square, values, u);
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
