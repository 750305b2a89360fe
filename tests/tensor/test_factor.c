#include <math.h>

#include "support/fixtures.h"

/* On a mode of a tensor's grid, so that some processes share rows and some may have none. */
static factor factor_of(pool *owner, const whole *values, tenfold_dtype type) {
    layout on;
    factor a;
    int64_t rows = values->shape[0];
    EXPECT_OK(layout_choose(test_team(), NULL, 2, (int64_t[]){rows, rows}, C_ORDER, &on));
    matrix all = matrix_over(type, rows, values->shape[1], array_of_whole(owner, values, type));
    EXPECT_OK(factor_of_matrix(owner, &on.modes[0], all, &a));
    return a;
}

TEST(a_qr_is_orthonormal_whatever_the_rank) {
    for (int trial = 0; trial < 12; trial++) {
        SCOPED_POOL(memory);
        tenfold_dtype type = dtype_of(trial % 2, false);
        whole values = whole_random(&memory, type, 2, (int64_t[]){trial < 6 ? 4 : 23, 4}, trial);
        whole identity = whole_zeros(&memory, 2, (int64_t[]){4, 4});
        for (int64_t i = 0; i < values.size; i++) {
            if (trial % 3 == 1 && i % 4 == 2) values.values[i] = values.values[i - 1];
            if (trial % 3 == 2) values.values[i] = 0;
        }
        for (int i = 0; i < 4; i++) identity.values[5 * i] = 1;
        factor a = factor_of(&memory, &values, type);
        matrix triangle;
        EXPECT_OK(matrix_create(&memory, type, 4, 4, &triangle));
        EXPECT_OK(factor_orthonormalise(&a, &triangle));
        whole q = whole_of_factor(&memory, &a), r = whole_of_array(&memory, type, 2, identity.shape, triangle.data);
        whole gram = whole_mode_product(&memory, &q, 0, &q, true), qr = whole_mode_product(&memory, &r, 0, &q, false);
        EXPECT_BELOW(whole_distance(&gram, &identity), test_tolerance(type));
        EXPECT_BELOW(whole_distance(&qr, &values), test_tolerance(type));
    }
}

/* One Cholesky factor, two, and reflections each serve a range of these. */
TEST(a_qr_is_orthonormal_however_close_or_small_the_columns) {
    for (int trial = 0; trial < 4 * 17; trial++) {
        SCOPED_POOL(memory);
        tenfold_dtype type = dtype_of(trial % 2, false);
        whole values = whole_random(&memory, type, 2, (int64_t[]){37, 4}, trial);
        whole identity = whole_zeros(&memory, 2, (int64_t[]){4, 4});
        for (int64_t i = 0; i < values.size; i++)
            if (i % 4 > 0)
                values.values[i] = values.values[i - i % 4] + pow(10, -floor(trial / 4.0)) * values.values[i];
        for (int i = 0; i < 4; i++) identity.values[5 * i] = 1;
        double unit = trial / 2 % 2 ? 0x1p-530 : 1;
        factor a = factor_of(&memory, &values, type);
        matrix triangle;
        matrix_scale(a.local, unit);
        EXPECT_OK(matrix_create(&memory, type, 4, 4, &triangle));
        EXPECT_OK(factor_orthonormalise(&a, &triangle));
        matrix_scale(triangle, 1 / unit);
        whole q = whole_of_factor(&memory, &a), r = whole_of_array(&memory, type, 2, identity.shape, triangle.data);
        whole gram = whole_mode_product(&memory, &q, 0, &q, true), qr = whole_mode_product(&memory, &r, 0, &q, false);
        EXPECT_BELOW(whole_distance(&gram, &identity), 1e-14);
        EXPECT_BELOW(whole_distance(&qr, &values), 1e-14);
    }
}

TEST(terms_together_get_the_qr_that_each_gets_alone) {
    const int64_t first_column[] = {0, 1, 5, 7};
    for (int trial = 0; trial < 4; trial++) {
        SCOPED_POOL(memory);
        tenfold_dtype type = dtype_of(trial % 2, false);
        whole values = whole_random(&memory, type, 2, (int64_t[]){trial < 2 ? 5 : 23, 7}, trial);
        factor together = factor_of(&memory, &values, type), apart = factor_of(&memory, &values, type);
        matrix triangles, expected;
        EXPECT_OK(matrix_create(&memory, type, 4, 7, &triangles));
        EXPECT_OK(matrix_create(&memory, type, 4, 7, &expected));
        EXPECT_OK(factor_orthonormalise_terms(&together, 3, first_column, &triangles, NULL));
        for (const int64_t *first = first_column; first < first_column + 3; first++) {
            factor term = factor_columns(&apart, first[0], first[1] - first[0]);
            matrix triangle = matrix_columns(expected, first[0], term.local.columns);
            EXPECT_OK(factor_orthonormalise(&term, &triangle));
        }
        matrix_axpby(-1, triangles, 1, expected);
        matrix_axpby(-1, together.local, 1, apart.local);
        EXPECT_BELOW(sqrt(matrix_squares(expected) + matrix_squares(apart.local)), test_tolerance(type));
    }
}

TEST(columns_of_any_magnitude_are_normalised) {
    SCOPED_POOL(memory);
    const double scales[] = {1e-250, 0, 1, 1e250};
    whole values = whole_zeros(&memory, 2, (int64_t[]){9, 4});
    double norms[4];
    for (int64_t i = 0; i < values.size; i++) values.values[i] = scales[i % 4] * (i % 3 ? 1 : I);
    factor a = factor_of(&memory, &values, TENFOLD_COMPLEX128);
    EXPECT_OK(factor_normalise(&a, norms));
    whole unit = whole_of_factor(&memory, &a);
    for (int j = 0; j < 4; j++) {
        EXPECT_BELOW(fabs(norms[j] - 3 * scales[j]), 1e-14 * scales[j]);
        EXPECT_BELOW(fabs(cabs(unit.values[j]) - (j == 1 ? 0 : 1.0 / 3)), 1e-15);
    }
}

TEST(random_factors_do_not_depend_on_the_split) {
    SCOPED_POOL(memory);
    whole zeros = whole_zeros(&memory, 2, (int64_t[]){13, 3});
    factor a = factor_of(&memory, &zeros, TENFOLD_COMPLEX128);
    factor_randomise(&a, random_stream(1, "test"));
    random_normals(random_stream(1, "test"), 0, 2 * zeros.size, (double *)zeros.values);
    whole found = whole_of_factor(&memory, &a);
    EXPECT(whole_distance(&found, &zeros) == 0);
}
