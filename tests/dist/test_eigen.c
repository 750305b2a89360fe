#include <math.h>
#include <stdlib.h>

#include "dist/eigen.h"
#include "dist/scalapack.h"
#include "linalg/dominant.h"
#include "support/fixtures.h"

/* λⱼ = unit max(floor, rank − j) */
typedef struct planted_values {
    int64_t rank;
    double floor, unit;
} planted_values;

static double planted_value(planted_values planted, int64_t j) {
    return planted.unit * fmax(planted.floor, (double)(planted.rank - j));
}

static planted_values of_rank(int64_t rank) {
    return (planted_values){rank, 0, 1};
}

/* H diag(λ) H for a Householder reflection H. */
static matrix with_known_values(pool *owner, tenfold_dtype type, int64_t n, planted_values planted) {
    whole v = whole_random(owner, type, 1, &n, (uint64_t)n);
    double scale = 2 / pow(whole_norm(&v), 2);
    matrix a;
    EXPECT_OK(matrix_create(owner, type, n, n, &a));
    for (int64_t place = 0; place < n * n; place++) {
        int64_t i = place / n;
        int64_t j = place % n;
        double complex sum = 0;
        for (int64_t k = 0; k < n; k++)
            sum += ((i == k) - scale * v.values[i] * conj(v.values[k])) * planted_value(planted, k) *
                   ((k == j) - scale * v.values[k] * conj(v.values[j]));
        matrix_set(a, i, j, i == j ? creal(sum) : sum);
    }
    return a;
}

/* The largest entry of A V − V Λ and of Vᴴ V − I, with the values that were planted. */
static double flaw_of(matrix a, planted_values planted, const double *values, matrix v) {
    double flaw = 0;
    double largest = planted_value(planted, 0);
    for (int64_t j = 0; j < v.columns; j++) {
        flaw = fmax(flaw, fabs(values[j] - planted_value(planted, j)) / largest);
        for (int64_t i = 0; i < a.rows; i++) {
            double complex residual = -values[j] * matrix_get(v, i, j);
            double complex overlap = -(i == j);
            for (int64_t k = 0; k < a.rows; k++) {
                residual += matrix_get(a, i, k) * matrix_get(v, k, j);
                if (i < v.columns) overlap += conj(matrix_get(v, k, i)) * matrix_get(v, k, j);
            }
            flaw = fmax(flaw, fmax(cabs(residual) / largest, cabs(overlap)));
        }
    }
    return flaw;
}

#ifndef WITHOUT_SCALAPACK
TEST(scalapack_is_right_on_small_sizes_and_any_grid) {
    static const int64_t sizes[] = {2, 3, 5, 8, 33, 70};
    for (int trial = 0; trial < 2 * COUNT_OF(sizes); trial++) {
        SCOPED_POOL(scratch);
        int64_t n = sizes[trial / 2];
        planted_values planted = of_rank(trial % 3 ? n : n / 2);
        matrix a = with_known_values(&scratch, trial % 2 ? TENFOLD_COMPLEX128 : TENFOLD_FLOAT64, n, planted);
        matrix vectors;
        double values[70];
        bool holds = false;
        EXPECT_OK(matrix_create(&scratch, a.type, n, trial % 4 == 1 ? n / 2 : n, &vectors));
        EXPECT_OK(scalapack_eigen(test_team(), a, values, vectors));
        EXPECT_BELOW(flaw_of(a, planted, values, vectors), 1e-13);
        EXPECT_OK(eigen_verify(a, values, vectors, &holds));
        EXPECT(holds);
    }
}
#endif

TEST(only_the_root_need_have_the_matrix) {
    for (int by_scalapack = 0; by_scalapack <= 1; by_scalapack++) {
        SCOPED_POOL(scratch);
        matrix a = with_known_values(&scratch, TENFOLD_COMPLEX128, 13, of_rank(13));
        matrix given;
        matrix vectors;
        double values[5];
        EXPECT_OK(matrix_clone(&scratch, a, &given));
        if (!team_is_root(test_team())) matrix_fill(given, NAN);
        setenv("TENFOLD_SCALAPACK_SIZE", by_scalapack ? "2" : "", 1);
        tenfold_status status = team_eigen(&scratch, test_team(), given, 5, values, &vectors);
        unsetenv("TENFOLD_SCALAPACK_SIZE");
        EXPECT_OK(status);
        EXPECT_BELOW(flaw_of(a, of_rank(13), values, vectors), 1e-13);
    }
}

TEST(iteration_takes_the_dominant_pairs_and_leaves_the_others_to_lapack) {
    static const struct {
        planted_values planted;
        bool dominate;
    } cases[] = {{{5, 0, 1}, true},    {{5, 1e-4, 1}, true}, {{5, 1e-4, 1e-200}, true}, {{5, 1e-4, 1e200}, true},
                 {{5, 0.9, 1}, false}, {{6, 0, 1}, false},   {{3, 1e-4, 1}, false},     {{41, 0, 1}, false}};
    for (int trial = 0; trial < 2 * COUNT_OF(cases); trial++) {
        SCOPED_POOL(scratch);
        planted_values planted = cases[trial / 2].planted;
        matrix a = with_known_values(&scratch, trial % 2 ? TENFOLD_COMPLEX128 : TENFOLD_FLOAT64, 41, planted);
        matrix vectors;
        double values[5];
        bool found = false;
        EXPECT_OK(team_eigen(&scratch, test_team(), a, 5, values, &vectors));
        EXPECT_BELOW(flaw_of(a, planted, values, vectors), 1e-13);
        EXPECT_OK(matrix_dominant_pairs(a, values, vectors, &found));
        EXPECT(found == cases[trial / 2].dominate);
    }
}

/* The second and third cases have equal values, for which different processes find the same vector. */
TEST(processes_that_divide_the_pairs_get_orthonormal_ones) {
    static const planted_values cases[] = {{131, 0, 1}, {6, 2, 1}, {3, 0, 1}};
    for (int trial = 0; trial < 2 * COUNT_OF(cases); trial++) {
        SCOPED_POOL(scratch);
        tenfold_dtype type = dtype_of(trial % 2, false);
        matrix a = with_known_values(&scratch, type, 131, cases[trial / 2]);
        matrix vectors;
        double values[9];
        EXPECT_OK(matrix_create(&scratch, type, 131, 9, &vectors));
        EXPECT_OK(team_eigen_together(test_team(), a, values, vectors));
        EXPECT_BELOW(flaw_of(a, cases[trial / 2], values, vectors), 1e-13);
    }
}

TEST(verification_catches_wrong_vectors_and_values) {
    SCOPED_POOL(scratch);
    matrix a = with_known_values(&scratch, TENFOLD_COMPLEX128, 12, of_rank(2));
    matrix vectors;
    double values[4];
    bool holds = true;
    EXPECT_OK(team_eigen(&scratch, test_team(), a, 4, values, &vectors));
    EXPECT_BELOW(flaw_of(a, of_rank(2), values, vectors), 1e-13);
    values[1] += 1e-8;
    EXPECT_OK(eigen_verify(a, values, vectors, &holds));
    EXPECT(!holds);
    values[1] -= 1e-8;
    matrix_copy(matrix_columns(vectors, 3, 1), matrix_columns(vectors, 2, 1)); /* still an eigenvector */
    EXPECT_OK(eigen_verify(a, values, vectors, &holds));
    EXPECT(!holds);
}
