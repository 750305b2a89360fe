#include "linalg/pencil.h"

#include <float.h>
#include <lapacke.h>
#include <math.h>

#include "linalg/factorise.h"

/* Overwrites a and b. `parts` has room for three real numbers for each eigenvalue. */
static int qz(matrix a, matrix b, double *parts, const pencil_spectrum *found) {
    int n = (int)a.rows;
    if (dtype_is_complex(a.type))
        return LAPACKE_zggev(LAPACK_ROW_MAJOR, 'V', 'V', n, a.data, n, b.data, n, found->alphas, found->betas,
                             found->left.data, n, found->right.data, n);
    double *imaginary = parts + n;
    double *betas = imaginary + n;
    int info = LAPACKE_dggev(LAPACK_ROW_MAJOR, 'V', 'V', n, a.data, n, b.data, n, parts, imaginary, betas,
                             found->left.data, n, found->right.data, n);
    for (int j = 0; j < n; j++) {
        found->alphas[j] = CMPLX(parts[j], imaginary[j]);
        found->betas[j] = betas[j];
    }
    return info;
}

tenfold_status pencil_eigen(pool *owner, matrix a, matrix b, pencil_spectrum *result) {
    SCOPED_POOL(scratch);
    int64_t n = a.rows;
    double *parts = NULL;
    TRY(POOL_NEW(owner, n, &result->alphas));
    TRY(POOL_NEW(owner, n, &result->betas));
    TRY(matrix_create(owner, a.type, n, n, &result->left));
    TRY(matrix_create(owner, a.type, n, n, &result->right));
    TRY(matrix_clone(&scratch, a, &a));
    TRY(matrix_clone(&scratch, b, &b));
    TRY(POOL_NEW(&scratch, 3 * n, &parts));
    return lapack_status("a generalised eigenproblem", qz(a, b, parts, result));
}

/* A unit diagonal keeps the weak directions of b from being taken for its null space. */
tenfold_status pencil_largest_ratio(matrix a, matrix b, double *ratio) {
    SCOPED_POOL(scratch);
    double *scales = NULL;
    matrix root;
    matrix vectors;
    matrix_mirror_upper(b);
    matrix_mirror_upper(a);
    TRY(POOL_NEW(&scratch, b.rows, &scales));
    for (int64_t j = 0; j < b.rows; j++) scales[j] = 1 / sqrt(fmax(creal(matrix_get(b, j, j)), DBL_MIN));
    for (int64_t j = 0; j < b.rows; j++) {
        matrix_scale(matrix_rows(b, j, 1), scales[j]);
        matrix_scale(matrix_rows(a, j, 1), scales[j]);
    }
    matrix_scale_columns(b, scales);
    matrix_scale_columns(a, scales);
    TRY(matrix_clone(&scratch, b, &root));
    TRY(matrix_inverse_root(b, FLT_EPSILON, root));
    matrix_multiply(1, a, PLAIN, root, PLAIN, 0, b);
    matrix_multiply(1, root, ADJOINT, b, PLAIN, 0, a);
    return matrix_eigen(&scratch, a, 1, ratio, &vectors);
}
