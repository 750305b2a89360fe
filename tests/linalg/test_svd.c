#include <limits.h>
#include <math.h>

#include "base/sizes.h"
#include "kernels/blas_library.h"
#include "linalg/factorise.h"
#include "support/fixtures.h"

static matrix random_matrix(pool *owner, tenfold_dtype type, int64_t rows, int64_t columns) {
    whole a = whole_random(owner, type, 2, (int64_t[]){rows, columns}, 7);
    return matrix_over(type, rows, columns, array_of_whole(owner, &a, type));
}

/* The largest entry of a − left diag(values) right. */
static double flaw_of_product(matrix a, matrix left, const double *values, matrix right) {
    double flaw = 0;
    for (int64_t i = 0; i < a.rows * a.columns; i++) {
        double complex rest = matrix_get(a, i / a.columns, i % a.columns);
        for (int64_t k = 0; k < left.columns; k++)
            rest -= matrix_get(left, i / a.columns, k) * values[k] * matrix_get(right, k, i % a.columns);
        flaw = fmax(flaw, cabs(rest));
    }
    return flaw;
}

/* The largest entry of aᴴa − diag(lengths)², where NULL lengths are ones. */
static double flaw_of_columns(matrix a, const double *lengths) {
    double flaw = 0;
    for (int64_t i = 0; i < a.columns; i++)
        for (int64_t j = 0; j < a.columns; j++) {
            double complex rest = i != j ? 0 : lengths ? lengths[i] * lengths[i] : 1;
            for (int64_t k = 0; k < a.rows; k++) rest -= conj(matrix_get(a, k, i)) * matrix_get(a, k, j);
            flaw = fmax(flaw, cabs(rest));
        }
    return flaw;
}

/* The middle limit has room for the square alone. */
SERIAL_TEST(every_way_to_the_svd_gives_it) {
    static const int64_t shapes[][2] = {{13, 13}, {31, 7}, {7, 31}, {1, 5}, {5, 1}, {1, 1}};
    for (int trial = 0; trial < 6 * COUNT_OF(shapes); trial++) {
        SCOPED_POOL(memory);
        const int64_t *shape = shapes[trial / 6];
        int64_t k = min64(shape[0], shape[1]);
        matrix a = random_matrix(&memory, dtype_of(trial % 2, false), shape[0], shape[1]), u, v_adjoint, v;
        int64_t limits[] = {0, svd_workspace(a.type, k, k), INT_MAX};
        double *values = NULL;
        EXPECT_OK(matrix_svd_within(limits[trial / 2 % 3], &memory, a, &u, &values, &v_adjoint));
        EXPECT_OK(matrix_convert(&memory, v_adjoint, ADJOINT, a.type, &v));
        EXPECT_BELOW(flaw_of_product(a, u, values, v_adjoint), 1e-13);
        EXPECT_BELOW(fmax(flaw_of_columns(u, NULL), flaw_of_columns(v, NULL)), 1e-13);
        for (int64_t j = 1; j < k; j++) EXPECT(values[j - 1] >= values[j] && values[j] >= 0);
    }
}

SERIAL_TEST(both_ways_in_place_give_the_left_vectors) {
    enum { N = 13 };
    for (int trial = 0; trial < 4; trial++) {
        SCOPED_POOL(memory);
        tenfold_dtype type = dtype_of(trial % 2, false);
        matrix a = matrix_columns(random_matrix(&memory, type, N, N + 2), 1, N), u, scaled_v;
        matrix overwritten = matrix_columns(random_matrix(&memory, type, N, N + 2), 1, N);
        double values[N];
        EXPECT_OK(matrix_svd_in_place_within(trial < 2 ? 0 : INT_MAX, &memory, overwritten, values, &u));
        EXPECT_OK(matrix_product(&memory, a, ADJOINT, u, PLAIN, &scaled_v));
        EXPECT_BELOW(flaw_of_columns(u, NULL), 1e-13);
        EXPECT_BELOW(flaw_of_columns(scaled_v, values), 1e-12);
    }
}

static double asked_by_lapack(tenfold_dtype type, char job, int m, int n) {
    double complex asked = 0;
    double unused[2];
    void *none = unused;
    int k = (int)min64(m, n);
    int info = dtype_is_complex(type) ? LAPACKE_zgesdd_work(LAPACK_COL_MAJOR, job, m, n, none, m, none, none, m, none,
                                                            k, &asked, -1, none, none)
                                      : LAPACKE_dgesdd_work(LAPACK_COL_MAJOR, job, m, n, none, m, none, none, m, none,
                                                            k, (double *)&asked, -1, none);
    return info == 0 ? creal(asked) : -1;
}

/* A query that had wrapped round would be negative, or below the least that LAPACK documents. */
SERIAL_TEST(lapack_can_count_the_workspace_of_the_largest_fast_svd) {
    static const int aspects[] = {1, 2, 1000};
    EXPECT(svd_workspace(TENFOLD_FLOAT64, 23169, 23169) <= INT_MAX &&
           svd_workspace(TENFOLD_FLOAT64, 23170, 23170) > INT_MAX);
    EXPECT(svd_workspace(TENFOLD_COMPLEX128, 20724, 20724) > INT_MAX &&
           svd_workspace(TENFOLD_COMPLEX128, 1 << 20, 1024) > INT_MAX);
    for (int trial = 0; trial < 2 * COUNT_OF(aspects); trial++) {
        tenfold_dtype type = dtype_of(trial % 2, false);
        int aspect = aspects[trial / 2], k = 1;
        while (svd_workspace(type, aspect * (k + 1), k + 1) <= INT_MAX) k++;
        double least = dtype_is_complex(type) ? k : 3.0 * k * k;
        double asked[] = {asked_by_lapack(type, 'S', aspect * k, k), asked_by_lapack(type, 'S', k, aspect * k),
                          asked_by_lapack(type, aspect == 1 ? 'O' : 'S', aspect * k, k)};
        for (int i = 0; i < COUNT_OF(asked); i++) {
            EXPECT_BELOW(least, asked[i]);
            EXPECT_BELOW(asked[i], INT_MAX);
        }
    }
}

SERIAL_TEST(a_qr_whose_workspace_would_overflow_is_refused) {
    SCOPED_POOL(memory);
    matrix r;
    EXPECT(matrix_qr(&memory, matrix_over(TENFOLD_FLOAT64, 200, 1 << 26, NULL), NULL, &r) == TENFOLD_FAILED);
    EXPECT(strstr(status_message(), "32-bit") != NULL);
}
