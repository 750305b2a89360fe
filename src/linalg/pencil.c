#include "linalg/pencil.h"

#include "kernels/blas_library.h"
#include "linalg/lapack.h"

/* All four matrices are transposed, which is LAPACK's own order. */
typedef struct pencil {
    matrix a, b; /* overwritten */
    pencil_spectrum found;
    double *parts; /* three real numbers for each eigenvalue */
} pencil;

static int qz(const void *arguments, lapack_workspace w) {
    const pencil *p = arguments;
    int n = (int)p->a.rows;
    if (dtype_is_complex(p->a.type))
        return LAPACKE_zggev_work(LAPACK_COL_MAJOR, 'V', 'V', n, p->a.data, n, p->b.data, n, p->found.alphas,
                                  p->found.betas, p->found.left.data, n, p->found.right.data, n, w.numbers,
                                  w.number_count, w.reals);
    double *imaginary = p->parts + n;
    double *betas = imaginary + n;
    int info = LAPACKE_dggev_work(LAPACK_COL_MAJOR, 'V', 'V', n, p->a.data, n, p->b.data, n, p->parts, imaginary, betas,
                                  p->found.left.data, n, p->found.right.data, n, w.numbers, w.number_count);
    for (int j = 0; j < n; j++) {
        p->found.alphas[j] = CMPLX(p->parts[j], imaginary[j]);
        p->found.betas[j] = betas[j];
    }
    return info;
}

tenfold_status pencil_eigen(pool *owner, matrix a, matrix b, pencil_spectrum *result) {
    SCOPED_POOL(scratch);
    int64_t n = a.rows;
    pencil p = {0};
    lapack_call call = {"a generalised eigenproblem", qz, &p, a.type, .reals = 8 * n};
    TRY(lapack_check_input(call.job, a));
    TRY(lapack_check_input(call.job, b));
    TRY(POOL_NEW(owner, n, &p.found.alphas));
    TRY(POOL_NEW(owner, n, &p.found.betas));
    TRY(matrix_create(&scratch, a.type, n, n, &p.found.left));
    TRY(matrix_create(&scratch, a.type, n, n, &p.found.right));
    TRY(matrix_convert(&scratch, a, TRANSPOSED, a.type, &p.a));
    TRY(matrix_convert(&scratch, b, TRANSPOSED, b.type, &p.b));
    TRY(POOL_NEW(&scratch, 3 * n, &p.parts));
    TRY(lapack_run(call));
    *result = p.found;
    TRY(matrix_convert(owner, p.found.left, TRANSPOSED, a.type, &result->left));
    return matrix_convert(owner, p.found.right, TRANSPOSED, a.type, &result->right);
}
